// A library that game.cs uses. The host supplies it from memory when a script first needs it.
public static class Steering
{
    public static float Towards(float from, float to, float seconds) => (to - from) * seconds;
}
