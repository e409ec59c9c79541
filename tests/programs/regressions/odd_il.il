// IL that no compiler writes: what .NET refuses, and what it lets pass.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly odd_il {}

.class public abstract sealed Program extends [System.Runtime]System.Object {
  .method static object Constant() noinlining { ldsfld float64 [System.Runtime]System.Math::PI box float64 ret }
  .method static object Voids() noinlining { ldc.i4.3 newarr [System.Runtime]System.Void ret }
  .method static object LeftOver() noinlining { ldnull ldstr "top" ret }
  .method static object PinnedType() noinlining { ldc.i4.1 newarr string castclass string[] pinned ret }

  .method static void Show(string label, method object *() f) noinlining {
    .locals init (object r)
    .try { ldarg.1 calli object() stloc.0 leave done }
    catch [System.Runtime]System.Exception { callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType() stloc.0 leave done }
  done:
    ldstr "{0}: {1}" ldarg.0 ldloc.0 call void [System.Console]System.Console::WriteLine(string, object, object)
    ret
  }
  .method static void Main() {
    .entrypoint
    ldstr "constant" ldftn object Program::Constant() call void Program::Show(string, method object *())
    ldstr "voids" ldftn object Program::Voids() call void Program::Show(string, method object *())
    ldstr "left over" ldftn object Program::LeftOver() call void Program::Show(string, method object *())
    ldstr "pinned type" ldftn object Program::PinnedType() call void Program::Show(string, method object *())
    ret
  }
}
