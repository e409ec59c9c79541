// The scripts of game.c. Change one and compile this file again while the game runs.
using System.Runtime.CompilerServices;

public struct Vector { public float X, Y; }

// The host supplies these.
public static class Engine
{
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern Vector PositionOf(int entity);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern void Move(int entity, Vector by);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern void Say(string text);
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

    public Runner() => Engine.Say($"The runner's speed is {(int)Speed}.");

    public override void Update(float seconds) => Engine.Move(Entity, new Vector { X = Speed * seconds });
}

public class Chaser : Behaviour
{
    public override void Update(float seconds)
    {
        Vector here = Engine.PositionOf(Entity), prey = Engine.PositionOf(0);
        Engine.Move(Entity, new Vector { X = (prey.X - here.X) * seconds, Y = (prey.Y - here.Y) * seconds });
    }
}
