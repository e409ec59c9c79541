// names.profile is what the first release saved of this program, under --stress=tiering. Change neither.
// It has every kind of name that a program can give a profile.
using System;

namespace Zoo.Été
{
    abstract class Animal
    {
        public abstract int Legs();
    }

    class Cage<T> : Animal
    {
        public override int Legs() => 4;

        public class Door<U> : Animal
        {
            public override int Legs() => 2;
        }
    }

    struct Bird
    {
        public int Wings() => 2;
    }

    static unsafe class Program
    {
        static int Count(Animal animal) => animal.Legs();
        static int Count(Func<int> legs) => legs();
        static int Count(Func<Animal, int> legs, Animal animal) => legs(animal);
        static int Tail<T>() => 1;
        static int Tail(Animal animal) => 1;

        static int Main(string[] args)
        {
            Animal cage = new Cage<int*[][,]>();
            Animal door = new Cage<string>.Door<Bird>();
            Func<int> unboxing = new Bird().Wings;
            Func<int> instance = Tail<Animal[]>;
            Func<int> multicast = unboxing + instance;
            Func<Animal, int> open = Tail;
            var openVirtual = typeof(Animal).GetMethod("Legs").CreateDelegate<Func<Animal, int>>();
            int sum = 0;
            for (int i = 0; i < (args.Length == 0 ? 20 : 2); i++)
            {
                sum += Count(cage) + Count(door) + Count(unboxing) + Count(instance) + Count(multicast);
                sum += Count(open, cage) + Count(openVirtual, door);
            }
            return sum % 13;
        }
    }
}
