// Which body a call finds, where MethodImpls, covariant results and interfaces that are listed again meet.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly override_rules {}

#define NEW ".method public newslot virtual"
#define OVERRIDE ".method public virtual"
#define ABSTRACT ".method public newslot abstract virtual"
#define EXPLICIT ".method private virtual final"
#define PRESERVE ".custom instance void [System.Runtime]System.Runtime.CompilerServices.PreserveBaseOverridesAttribute::.ctor()"

// Main makes each concrete class, and calls each virtual method of its bases and interfaces.
.class public abstract A { NEW object F() { ldstr "A.F" ret } NEW object G() { ldstr "A.G" ret } }
.class public Swapped extends A {
  OVERRIDE object F() { .override A::G ldstr "Swapped.F" ret }
  OVERRIDE object G() { .override A::F ldstr "Swapped.G" ret }
}
.class public Joined extends A { OVERRIDE object G() { .override A::F ldstr "Joined.G" ret } }
.class public FollowsJoined extends Joined { OVERRIDE object G() { ldstr "FollowsJoined.G" ret } }
.class public SplitsJoined extends Joined { OVERRIDE object F() { ldstr "SplitsJoined.F" ret } }
.class public AfterSplit extends SplitsJoined { OVERRIDE object G() { ldstr "AfterSplit.G" ret } }
.class public Chained extends Joined { NEW object H() { .override A::G ldstr "Chained.H" ret } }
.class public AfterChain extends Chained { OVERRIDE object G() { ldstr "AfterChain.G" ret } }
.class public EndOfChain extends AfterChain { OVERRIDE object H() { ldstr "EndOfChain.H" ret } }
.class public BothWays extends A { OVERRIDE object F() { ldstr "BothWays.F" ret } NEW object H() { .override A::F ldstr "BothWays.H" ret } }
.class public Local { NEW object F() { ldstr "Local.F" ret } NEW object G() { .override Local::F ldstr "Local.G" ret } }

.class public Kept extends A { NEW class [System.Runtime]System.IComparable F() { PRESERVE .override method instance object A::F() ldstr "Kept.F" ret } }
.class public SkipsKept extends Kept { NEW string F() { .override method instance object A::F() ldstr "SkipsKept.F" ret } }
.class public SkipsTwo extends SkipsKept { NEW string H() { .override method instance object A::F() ldstr "SkipsTwo.H" ret } }
.class public NamesKept extends Kept { NEW string F() { .override method instance class [System.Runtime]System.IComparable Kept::F() ldstr "NamesKept.F" ret } }
.class public SkipsNamer extends NamesKept { NEW string H() { .override method instance object A::F() ldstr "SkipsNamer.H" ret } }
.class public SkipsToMiddle extends NamesKept { NEW string H() { .override method instance class [System.Runtime]System.IComparable Kept::F() ldstr "SkipsToMiddle.H" ret } }
.class public Unkept extends A { NEW string F() { .override method instance object A::F() ldstr "Unkept.F" ret } }
.class public SkipsUnkept extends Unkept { NEW string H() { .override method instance object A::F() ldstr "SkipsUnkept.H" ret } }
.class public KeepsLate extends Unkept { NEW string H() { PRESERVE .override method instance object A::F() ldstr "KeepsLate.H" ret } }
.class public KeptAlike extends A { NEW object H() { PRESERVE .override A::F ldstr "KeptAlike.H" ret } }
.class public SkipsAlike extends KeptAlike { NEW object K() { .override A::F ldstr "SkipsAlike.K" ret } }
.class public SkipsAlikeByName extends KeptAlike { OVERRIDE object F() { ldstr "SkipsAlikeByName.F" ret } }

.class interface public abstract IF { ABSTRACT object F() {} }
.class interface public abstract IMore implements IF {}
.class interface public abstract IDefault implements IF { EXPLICIT object F() { .override IF::F ldstr "IDefault.F" ret } }
.class public First implements IF { NEW object F() { ldstr "First.F" ret } }
.class public Hides extends First { NEW object F() { ldstr "Hides.F" ret } }
.class public Relists extends First implements IF { NEW object F() { ldstr "Relists.F" ret } }
.class public RelistsThroughMore extends First implements IMore { NEW object F() { ldstr "RelistsThroughMore.F" ret } }
.class public RelistsBelowHider extends Hides implements IF {}
.class public Borrows extends Swapped implements IF {}
.class public abstract Unfinished implements IF {}
.class public Finishes extends Unfinished { NEW object F() { ldstr "Finishes.F" ret } }
.class public abstract UnfinishedOnA extends A implements IMore {}
.class public OnUnfinished extends UnfinishedOnA { NEW object F() { ldstr "OnUnfinished.F" ret } }
.class public abstract StillUnfinished extends Unfinished { NEW object F() { ldstr "StillUnfinished.F" ret } }
.class public HidesFinisher extends StillUnfinished { NEW object F() { ldstr "HidesFinisher.F" ret } }
.class public Defaulted implements IDefault {}
.class public HidesDefault extends Defaulted { NEW object F() { ldstr "HidesDefault.F" ret } }
.class public RelistsBelowDefault extends HidesDefault implements IF {}
.class public abstract ReopensDefault extends HidesDefault {}
.class public BelowReopened extends ReopensDefault {}
.class public HidesReopened extends ReopensDefault { NEW object F() { ldstr "HidesReopened.F" ret } }
.class public abstract AbstractDefaulted implements IDefault {}
.class public HidesAbstractDefault extends AbstractDefaulted { NEW object F() { ldstr "HidesAbstractDefault.F" ret } }

.class public abstract Pair`2<T, U> { NEW object Take(!T) { ldstr "Pair.T" ret } NEW object Take(!U) { ldstr "Pair.U" ret } }
.class public abstract Middle`2<T, U> extends class Pair`2<!T, !U> { OVERRIDE object Take(!T) { ldstr "Middle.T" ret } }
.class public Collapses extends class Middle`2<string, string> { OVERRIDE object Take(string) { ldstr "Collapses" ret } }
.class interface public abstract ITake`1<-T> { ABSTRACT object Take(!T) {} }
.class public TakesInherited extends class Middle`2<string, string> implements class ITake`1<string> {}
.class public abstract Taker`1<T> implements class ITake`1<!T> {}
.class public abstract Mixed`2<T, U> extends class Taker`1<!T> implements class ITake`1<!U> {
  NEW object Take(!T) { ldstr "Mixed.T" ret }
  EXPLICIT object Other(!U) { .override method instance object class ITake`1<!U>::Take(!0) ldstr "Mixed.U" ret }
}
.class public MixedAlike extends class Mixed`2<string, string> {}
.class public abstract Turned`2<T, U> extends class Taker`1<!U> implements class ITake`1<!T> {
  NEW object Take(!T) { ldstr "Turned.T" ret }
  NEW object Take(!U) { ldstr "Turned.U" ret }
}
.class public TurnedAlike extends class Turned`2<string, string> {}
.class public WiderBelow extends MixedAlike implements class ITake`1<object> { NEW object Take(object) { ldstr "WiderBelow" ret } }

.class public abstract sealed Program {
  .method static void CallEach(object receiver, class [System.Runtime]System.Type base) {
    .locals init (class [System.Runtime]System.Reflection.MethodInfo[] methods, int32 i)
    ldarg.1 ldc.i4 0x16 // Public, Instance and DeclaredOnly.
    callvirt instance class [System.Runtime]System.Reflection.MethodInfo[] [System.Runtime]System.Type::GetMethods(valuetype [System.Runtime]System.Reflection.BindingFlags)
    stloc.0 br test
  next:
    ldstr " {0}.{1}={2}"
    ldarg.1 callvirt instance string [System.Runtime]System.Reflection.MemberInfo::get_Name()
    ldloc.0 ldloc.1 ldelem.ref callvirt instance string [System.Runtime]System.Reflection.MemberInfo::get_Name()
    ldloc.0 ldloc.1 ldelem.ref ldarg.0
    ldloc.0 ldloc.1 ldelem.ref callvirt instance class [System.Runtime]System.Reflection.ParameterInfo[] [System.Runtime]System.Reflection.MethodBase::GetParameters()
    ldlen newarr object
    callvirt instance object [System.Runtime]System.Reflection.MethodBase::Invoke(object, object[])
    call void [System.Console]System.Console::Write(string, object, object, object)
    ldloc.1 ldc.i4.1 add stloc.1
  test:
    ldloc.1 ldloc.0 ldlen conv.i4 blt next
    ret
  }
  .method static void Show(class [System.Runtime]System.Type 'type') {
    .locals init (object receiver, class [System.Runtime]System.Type level, int32 i, class [System.Runtime]System.Type[] interfaces)
    ldstr "{0}:" ldarg.0 call void [System.Console]System.Console::Write(string, object)
    ldarg.0 call object [System.Runtime]System.Runtime.CompilerServices.RuntimeHelpers::GetUninitializedObject(class [System.Runtime]System.Type) stloc.0
    ldarg.0 stloc.1
  level:
    ldloc.0 ldloc.1 call void Program::CallEach(object, class [System.Runtime]System.Type)
    ldloc.1 callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Type::get_BaseType() dup stloc.1
    callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Type::get_BaseType() brtrue level
    ldarg.0 callvirt instance class [System.Runtime]System.Type[] [System.Runtime]System.Type::GetInterfaces() stloc.3
    br test
  next:
    // .NET lists an interface again if generic arguments make two the same.
    ldloc.3 ldloc.3 ldloc.2 ldelem.ref call int32 [System.Runtime]System.Array::IndexOf(class [System.Runtime]System.Array, object) ldloc.2 bne.un step
    ldloc.0 ldloc.3 ldloc.2 ldelem.ref call void Program::CallEach(object, class [System.Runtime]System.Type)
  step:
    ldloc.2 ldc.i4.1 add stloc.2
  test:
    ldloc.2 ldloc.3 ldlen conv.i4 blt next
    call void [System.Console]System.Console::WriteLine()
    ret
  }
  .method static void Main() {
    .entrypoint
    .locals init (class [System.Runtime]System.Type[] types, int32 i)
    call class [System.Runtime]System.Reflection.Assembly [System.Runtime]System.Reflection.Assembly::GetEntryAssembly()
    callvirt instance class [System.Runtime]System.Type[] [System.Runtime]System.Reflection.Assembly::GetTypes() stloc.0
  next:
    ldloc.0 ldloc.1 ldelem.ref callvirt instance bool [System.Runtime]System.Type::get_IsAbstract() brtrue step
    ldloc.0 ldloc.1 ldelem.ref call void Program::Show(class [System.Runtime]System.Type)
  step:
    ldloc.1 ldc.i4.1 add dup stloc.1 ldloc.0 ldlen conv.i4 blt next

    // A call that is not virtual finds what the method's own class has put in its slot.
    ldnull call instance object Local::F() call void [System.Console]System.Console::WriteLine(object)
    ldnull call instance object BothWays::F() call void [System.Console]System.Console::WriteLine(object)
    ldnull call instance object A::F() call void [System.Console]System.Console::WriteLine(object)
    ldnull ldftn instance object Local::F() calli instance object() call void [System.Console]System.Console::WriteLine(object)
    ret
  }
}
