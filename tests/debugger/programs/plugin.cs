public static class Plugin
{
    public static int Twice(int number)
    {
        return 2 * number; // :plugin
    }

    static int Forever() { while (true) { } }
}
