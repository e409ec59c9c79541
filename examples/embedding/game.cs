// The scripts of game.c. Change one and compile this file again while the game runs.
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Threading;
using System.Threading.Tasks;

public struct Vector { public float X, Y; }

// The host supplies these.
public static class Engine
{
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern Vector PositionOf(int entity);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern void Move(int entity, Vector by);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern void Say(string text);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern void Follow(object target);
}

// The host makes one object of each class that derives from this, and gives it an entity.
public abstract class Behaviour
{
    public int Entity;
    public abstract void Update(float seconds);
}

public class Runner : Behaviour
{
    const float Speed = 2;

    record Settings(float Speed);

    // Nothing here has to end this timer, or the loop below: the host stops both before it unloads the script.
    readonly Timer reminder = new(_ => Engine.Say("Still running."), null, 3_600_000, 3_600_000);

    public Runner()
    {
        Engine.Say($"The runner's settings are {JsonSerializer.Serialize(new Settings(Speed))}.");
        Engine.Follow(this);
        CountSteps();
    }

    // Each await comes back on the host's main thread, a frame later.
    static async void CountSteps()
    {
        for (int step = 1; ; step++)
        {
            await Task.Yield();
            Engine.Say($"Step {step}.");
        }
    }

    public override void Update(float seconds) => Engine.Move(Entity, new Vector { X = Speed * seconds });
}

public class Chaser : Behaviour
{
    public override void Update(float seconds)
    {
        Vector here = Engine.PositionOf(Entity), prey = Engine.PositionOf(0);
        Engine.Move(Entity, new Vector { X = Steering.Towards(here.X, prey.X, seconds), Y = Steering.Towards(here.Y, prey.Y, seconds) });
    }
}
