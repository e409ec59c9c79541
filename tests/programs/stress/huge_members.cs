// One try with thousands of catches, on a small stack, and a class with more fields than a type may have.
using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Threading;

static class Program
{
    static void Main()
    {
        var method = new DynamicMethod("Catches", typeof(int), [typeof(Exception)]);
        ILGenerator il = method.GetILGenerator();
        il.DeclareLocal(typeof(int));
        il.BeginExceptionBlock();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Throw);
        for (int i = 0; i < 5000; i++)
        {
            il.BeginCatchBlock(i == 1234 ? typeof(FormatException) : i == 4999 ? typeof(Exception) : typeof(OverflowException));
            il.Emit(OpCodes.Pop);
            il.Emit(OpCodes.Ldc_I4, i);
            il.Emit(OpCodes.Stloc_0);
        }
        il.EndExceptionBlock();
        il.Emit(OpCodes.Ldloc_0);
        il.Emit(OpCodes.Ret);
        var thread = new Thread(() =>
        {
            var catches = method.CreateDelegate<Func<Exception, int>>();
            Console.WriteLine($"{catches(new FormatException())} {catches(new Exception())}");
        }, 256 << 10);
        thread.Start();
        thread.Join();

        TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new("Wide"), AssemblyBuilderAccess.Run).DefineDynamicModule("Wide").DefineType("Wide");
        for (int i = 0; i < 65536; i++) type.DefineField("f" + i, typeof(byte), FieldAttributes.Public);
        try { Console.WriteLine(Activator.CreateInstance(type.CreateType())); }
        catch (TypeLoadException e) { Console.WriteLine(e.GetType().Name); }
    }
}
