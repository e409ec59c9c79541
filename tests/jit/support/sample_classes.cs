// The classes that IR tests name. Each comment gives a field's offset from the object's address.
class Animal
{
    public static int Count;
    public Animal Friend;   // 8
    public int Age;         // 16
    public int Legs;        // 20

    public virtual int Speak() => 0;
}

sealed class Cat : Animal
{
    public override int Speak() => 1;
}

sealed class Dog : Animal
{
    public override int Speak() => 2;
}

class Mortal
{
    ~Mortal() => Animal.Count--;
}

static class Program
{
    static void Main() { }
}
