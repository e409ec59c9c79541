using Autofac;
using Autofac.Core;
using Autofac.Features.Indexed;
using Autofac.Features.OwnedInstances;

static class AutofacJob
{
    public interface IStep { string Name { get; } }
    public class Wash : IStep { public string Name => "wash"; }
    public class Dry : IStep { public string Name => "dry"; }
    public class Twice(IStep inner) : IStep { public string Name => $"{inner.Name} twice"; }

    public interface IStore<T> { }
    public class ValueStore<T> : IStore<T> where T : struct { }
    public class ObjectStore<T> : IStore<T> where T : class { }

    public class Basket(string owner, int size = 3) : IDisposable
    {
        public void Dispose() => Console.WriteLine($"{owner}'s basket of {size} is disposed");
    }

    public class Laundry(IEnumerable<Lazy<IStep>> steps, Func<string, Owned<Basket>> newBasket, IIndex<DayOfWeek, string> rota)
    {
        public required IStore<int> Counts { get; init; }
        public IStore<string> Names { get; set; }

        public void Work()
        {
            using Owned<Basket> basket = newBasket(rota[DayOfWeek.Monday]);
            Console.WriteLine($"{string.Join(", ", steps.Select(step => step.Value.Name))}; {Counts}; {Names}");
        }
    }

    public class Hen(Egg egg) { public Egg Egg => egg; }
    public class Egg(Hen hen) { public Hen Hen => hen; }

    public class Stores : Module
    {
        protected override void Load(ContainerBuilder builder)
        {
            builder.RegisterGeneric(typeof(ValueStore<>)).As(typeof(IStore<>));
            builder.RegisterGeneric(typeof(ObjectStore<>)).As(typeof(IStore<>)).SingleInstance();
        }
    }

    public static void Run()
    {
        var builder = new ContainerBuilder();
        builder.RegisterAssemblyModules(typeof(AutofacJob).Assembly);
        builder.RegisterAssemblyTypes(typeof(AutofacJob).Assembly).AssignableTo<IStep>().Except<Twice>().AsImplementedInterfaces();
        builder.RegisterDecorator<Twice, IStep>();
        builder.RegisterInstance("Ann").Keyed<string>(DayOfWeek.Monday);
        builder.RegisterTypes(typeof(Basket), typeof(Hen), typeof(Egg));
        builder.RegisterType<Laundry>().PropertiesAutowired().InstancePerLifetimeScope();
        using IContainer container = builder.Build();
        using ILifetimeScope scope = container.BeginLifetimeScope();
        scope.Resolve<Laundry>().Work();
        Console.WriteLine($"one to a scope: {scope.Resolve<Laundry>() == scope.Resolve<Laundry>()} {scope.Resolve<Laundry>() != container.Resolve<Laundry>()}");
        foreach (Type unfit in new[] { typeof(Hen), typeof(Basket) })
        {
            try { scope.Resolve(unfit); }
            catch (DependencyResolutionException exception) { Console.WriteLine(exception.GetBaseException().Message); }
        }
    }
}
