// Uses Harmony's reflection, and then patches a method. Prints the root cause if that fails.
using System.Runtime.CompilerServices;
using HarmonyLib;

Console.WriteLine(Traverse.Create<Game>().Field<int>("lives").Value);
try
{
    new Harmony("mod").Patch(AccessTools.Method(typeof(Game), nameof(Game.Score)), postfix: new HarmonyMethod(Game.Double));
}
catch (Exception exception)
{
    Console.WriteLine(exception.GetBaseException().Message);
}
Console.WriteLine(Game.Score());

class Game
{
    static int lives = 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Score() => lives * 7;

    public static void Double(ref int __result) => __result *= 2;
}
