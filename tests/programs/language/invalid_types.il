// Which definitions load. Those in the namespace Bad do not; those in Odd look as if they should not, but do.
// Those in Missing fail for want of a method or an assembly.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern Absent {}
.assembly invalid_types {}

#define STRUCT "extends [System.Runtime]System.ValueType"
#define ENUM "extends [System.Runtime]System.Enum"
#define DELEGATE "extends [System.Runtime]System.MulticastDelegate"
#define ABSTRACT ".method public newslot abstract virtual"
#define VIRTUAL ".method public newslot virtual"
#define SPAN "valuetype [System.Runtime]System.Span`1<int32>"
#define CONSTRUCTOR ".method public specialname rtspecialname instance void .ctor(object, native int) runtime {}"

// What the cases are made of.
.class interface public abstract IJob { ABSTRACT void Run() {} }
.class interface public abstract IDone implements IJob { .method private virtual final void Run() { .override IJob::Run ret } }
.class interface public abstract IAlsoDone implements IJob { .method private virtual final void Run() { .override IJob::Run ret } }
.class interface public abstract IUndone implements IDone { .method private abstract virtual final void Run() { .override IJob::Run } }
.class interface public abstract IOut`1<+T> { ABSTRACT !T Get() {} }
.class interface public abstract IIn`1<-T> {}
.class interface public abstract IMake { .method public static abstract virtual void Make() {} }
.class interface public abstract IMade implements IMake { .method private static void Make() { .override method void IMake::Make() ret } }
.class interface public abstract IAlsoMade implements IMake { .method private static void Make() { .override method void IMake::Make() ret } }
.class interface public abstract IUnmade implements IMade { .method private static abstract virtual final void Make() { .override method void IMake::Make() } }
.class interface public abstract IGive { ABSTRACT object Get() {} }
.class interface public abstract ISort { ABSTRACT void Sort<T>() {} }
.class public Any`1<T> {}
.class public Structs`1<valuetype T> {}
.class public Classes`1<class T> {}
.class public News`1<.ctor T> {}
.class public Jobs`1<(IJob) T> {}
.class public Makers`1<(IMake) T> {}
.class public abstract Shape { ABSTRACT void Draw() {} }
.class public abstract LazyMaker implements IMake {}
.class public Base {
  VIRTUAL object Get() { ldnull ret }
  VIRTUAL int32 Count() { ldc.i4.0 ret }
  VIRTUAL uint32[] Counts() { ldnull ret }
  VIRTUAL void Sort<class (IJob) T>() { ret }
  VIRTUAL void Take<byreflike T>() { ret }
  VIRTUAL final void Last() { ret }
  .method public void Plain() { ret }
  .method private newslot strict virtual void Mine() { ret }
  .method private newslot virtual void Loose() { ret }
  .class nested private Hidden {}
  .class nested private interface abstract IHidden {}
  .class nested private sealed HiddenValue STRUCT {}
  .class nested private sealed HiddenEnum ENUM { .field public specialname rtspecialname int32 value__ }
  .class nested family Inherited {}
  .class nested public Inner extends Base { .method private virtual void Mine() { ret } }
}
.class public Narrower extends Base {
  VIRTUAL string Get() {
    .custom instance void [System.Runtime]System.Runtime.CompilerServices.PreserveBaseOverridesAttribute::.ctor()
    .override method instance object Base::Get() ldnull ret
  }
}
.class public sequential Ordered { .field int32 a }

// Kinds of type.
.class interface public abstract sealed Odd.SealedInterface {}
.class public Odd.ImplementsSealed implements Odd.SealedInterface {}
.class public abstract sealed Odd.AbstractStruct STRUCT {}
.class public Bad.OpenDelegate DELEGATE { CONSTRUCTOR VIRTUAL void Invoke() runtime {} }
.class public sealed Bad.DelegateWithoutInvoke DELEGATE { CONSTRUCTOR }
.class public sealed Bad.DelegateWithStranger DELEGATE { CONSTRUCTOR VIRTUAL void Invoke() runtime {} VIRTUAL void Other() runtime {} }
.class public sealed Bad.DelegateWithTwoInvokes DELEGATE { CONSTRUCTOR VIRTUAL void Invoke() runtime {} VIRTUAL void Invoke(int32) runtime {} }
.class public sealed Odd.DelegateWithField DELEGATE { .field int32 a CONSTRUCTOR VIRTUAL void Invoke() runtime {} }
.class public sealed Bad.SingleDelegate extends [System.Runtime]System.Delegate {}
.class public Bad.ExtendsArray extends [System.Runtime]System.Array {}
.class public Bad.ExtendsDefinition extends Any`1 {}
.class public Bad.ImplementsDefinition implements IIn`1 {}
.class public Odd.ImplementsTwice implements class IIn`1<string>, class IIn`1<string> {}
.class public sequential Bad.OrderedOnAutomatic extends Base { .field int32 a }
.class public explicit Bad.ExplicitOnAutomatic extends Base { .field [0] int32 a }
.class public explicit Odd.ExplicitOnOrdered extends Ordered { .field [0] int32 a }
.class interface public abstract sequential Odd.OrderedInterface {}

// Methods.
.class public abstract Bad.AbstractNotVirtual { .method public abstract void M() {} }
.class public Bad.StaticVirtualInClass { .method public static virtual void M() { ret } }
.class public Bad.VirtualConstructor { .method public virtual specialname rtspecialname instance void .ctor() { ret } }
.class public Bad.ConstructorWithResult { .method public specialname rtspecialname instance int32 .ctor() { ldc.i4.0 ret } }
.class public Bad.InitializerWithParameter { .method static specialname rtspecialname void .cctor(int32) { ret } }
.class public Bad.InitializerWithResult { .method static specialname rtspecialname int32 .cctor() { ldc.i4.0 ret } }
.class public Odd.GenericConstructor { .method public specialname rtspecialname instance void .ctor<T>() { ret } }
.class public Bad.GenericInitializer { .method static specialname rtspecialname void .cctor<T>() { ret } }
.class public sealed Bad.SynchronizedStruct STRUCT { .method void M() synchronized { ret } }
.class public sealed Bad.StaticSynchronizedStruct STRUCT { .method static void M() synchronized { ret } }
.class public Bad.RuntimeMethod { .method void M() runtime {} }
.class public Odd.InternalCall { .method static void M() internalcall {} }
.class public Bad.GenericInternalCall { .method static void M<T>() internalcall {} }
.class public Bad.GenericImport { .method static pinvokeimpl("c") void M<T>() {} }
.class public Bad.ImportInGeneric`1<T> { .method static pinvokeimpl("c") void M() {} }
.class public Bad.GenericVararg { .method static vararg void M<T>() { ret } }
.class public Bad.VarargInGeneric`1<T> { .method static vararg void M() { ret } }
.class public Bad.InternalCallInGeneric`1<T> { .method static void M() internalcall {} }
.class interface import public abstract Odd.WithGap { .method public specialname rtspecialname void _VtblGap1_2() runtime {} ABSTRACT void M() runtime internalcall {} }
.class public Odd.Bodiless { .method static void M() {} }
.class interface public abstract Odd.PrivateSlot { .method private newslot abstract virtual void M() {} }

// Fields.
.class public Bad.StaticSpan { .field static SPAN a }
.class public Bad.StaticByref { .field static int32& a }
.class public Odd.StaticTypedReference { .field static typedref a }
.class public Missing.StaticAbsent { .field static valuetype [Absent]S a }
.class public Odd.AbsentReference { .field class [Absent]C a .field static class [Absent]C b .method void M(valuetype [Absent]S) { ret } }
.class public Bad.HoldsBad { .field valuetype Bad.SynchronizedStruct a }
.class public Bad.HoldsBadStatic { .field static valuetype Bad.SynchronizedStruct a }
.class public Odd.RefersToBad { .field class Bad.NoRun a }

// Implementations.
.class public Bad.NoDraw extends Shape {}
.class public Bad.NewDraw extends Shape { VIRTUAL void Draw() { ret } }
.class public Bad.NoRun implements IJob {}
.class public Bad.PrivateRun implements IJob { .method private newslot virtual void Run() { ret } }
.class public Bad.PlainRun implements IJob { .method public void Run() { ret } }
.class public sealed Bad.StructWithNoRun STRUCT implements IJob {}
.class public abstract Odd.AbstractWithNoRun implements IJob {}
.class public Bad.InheritsNoRun extends Odd.AbstractWithNoRun {}
.class public Odd.RunsLate extends Odd.AbstractWithNoRun { VIRTUAL void Run() { ret } }
.class public Bad.OnlyByVariance implements class IOut`1<string>, class IOut`1<object> { VIRTUAL string Get() { ldnull ret } }
.class public Odd.Ambiguous implements IDone, IAlsoDone {}
.class public Odd.Reabstracted implements IUndone {}
.class public Bad.NoMake implements IMake { .method public static void Make() { ret } }
.class public Bad.InheritsNoMake extends LazyMaker {}
.class public Odd.AmbiguousMake implements IMade, IAlsoMade {}
.class public Odd.ReabstractedMake implements IUnmade {}

// Overrides.
.class public Bad.OverridesFinal extends Base { .method public virtual void Last() { ret } }
.class public Odd.HidesFinal extends Base { VIRTUAL void Last() { ret } }
.class public Odd.OverridesPlain extends Base { .method public virtual void Plain() { ret } }
.class public Bad.OverridesStrict extends Base { .method private virtual void Mine() { ret } }
.class public Odd.OverridesLoose extends Base { .method private virtual void Loose() { ret } }
.class public Bad.NamesStrict extends Base { VIRTUAL void M() { .override Base::Mine ret } }
.class public Odd.NamesLoose extends Base { VIRTUAL void M() { .override Base::Loose ret } }
.class public Bad.NamesFinal extends Base { VIRTUAL void M() { .override Base::Last ret } }
.class public Bad.NamesPlain extends Base { VIRTUAL void M() { .override Base::Plain ret } }
.class public Bad.NamesStranger { VIRTUAL void M() { .override Shape::Draw ret } }
.class public Missing.NamesNothing extends Base { VIRTUAL void M() { .override Base::Nothing ret } }
.class public Missing.NamesNothingElsewhere { VIRTUAL void M() { .override [System.Runtime]System.Object::Nothing ret } }
.class public Bad.NamesAbsentInterface { VIRTUAL void M() { .override IJob::Run ret } }
.class public Bad.NamesOtherInstance implements class IOut`1<string> { VIRTUAL string Get() { ldnull ret } VIRTUAL object M() { .override method instance !0 class IOut`1<object>::Get() ldnull ret } }
.class public Odd.NamesThroughHeir extends Narrower { VIRTUAL int32 M() { .override method instance int32 Narrower::Count() ldc.i4.0 ret } }
.class public Bad.NamesItself { VIRTUAL void M() { .override Bad.NamesItself::M ret } }
.class public Bad.NamesItselfAsOverride extends Shape { .method public virtual void Draw() { .override Bad.NamesItselfAsOverride::Draw ret } }
.class public Bad.NamesTwice extends Shape { VIRTUAL void M() { .override Shape::Draw ret } VIRTUAL void N() { .override Shape::Draw ret } }
.class public Drawn extends Shape { .method public virtual void Draw() { ret } }
.class public Bad.NamesSlotTwice extends Drawn { VIRTUAL void M() { .override Shape::Draw ret } VIRTUAL void N() { .override Drawn::Draw ret } }
.class public Bad.NamesOwnOverride extends Shape { VIRTUAL void M() { .override Shape::Draw ret } VIRTUAL void N() { .override Bad.NamesOwnOverride::M ret } }
.class public Bad.NamesNothingOfItsOwn { VIRTUAL void M() { .override Bad.NamesNothingOfItsOwn::Nothing ret } }
.class public Bad.NamesJobTwice implements IJob { VIRTUAL void M() { .override IJob::Run ret } VIRTUAL void N() { .override IJob::Run ret } }
.class public Bad.NamesMakeTwice implements IMake { .method static void M() { .override method void IMake::Make() ret } .method static void N() { .override method void IMake::Make() ret } }
.class public Odd.RepeatsItself implements IJob { VIRTUAL void M() { .override IJob::Run .override IJob::Run ret } }
.class public Bad.PlainBody implements IJob { .method public void M() { .override IJob::Run ret } }
.class public Bad.StaticBody implements IJob { .method static void M() { .override method instance void IJob::Run() ret } }
.class public Bad.InstanceBody implements IMake { VIRTUAL void M() { .override method void IMake::Make() ret } }
.class public Bad.StaticOfOtherSignature implements IMake { .method static void M(int32) { .override method void IMake::Make() ret } }
.class public Bad.StaticOfAbsentInterface { .method static void M() { .override method void IMake::Make() ret } }
.class public Bad.InheritedBody extends Base implements IJob { .override IJob::Run with instance void Base::Last() }
.class interface public abstract Bad.OpenBody implements IJob { VIRTUAL void M() { .override IJob::Run ret } }
.class interface public abstract Bad.InterfaceNamesObject { .method private virtual final string M() { .override [System.Runtime]System.Object::ToString ldnull ret } }
.class public Bad.WiderResult extends Narrower { VIRTUAL object M() { .override method instance string Narrower::Get() ldnull ret } }
.class public Bad.WidensAgain extends Narrower { VIRTUAL object M() { .override method instance object Base::Get() ldnull ret } }
.class public Bad.WidensByName extends Narrower { .method public virtual object Get() { ldnull ret } }
.class public Bad.BoxedResult extends Base { VIRTUAL int32 M() { .override method instance object Base::Get() ldc.i4.0 ret } }
.class public Bad.UnsignedResult extends Base { VIRTUAL uint32 M() { .override method instance int32 Base::Count() ldc.i4.0 ret } }
.class public Odd.SignedElements extends Base { VIRTUAL int32[] M() { .override method instance uint32[] Base::Counts() ldnull ret } }
.class public Odd.VariableResult`1<T> extends Base { VIRTUAL !T M() { .override method instance object Base::Get() ldnull throw } }
.class public Odd.ClassResult`1<class T> extends Base { VIRTUAL !T M() { .override method instance object Base::Get() ldnull throw } }
.class public Bad.NarrowerForInterface implements IGive { VIRTUAL string M() { .override method instance object IGive::Get() ldnull ret } }
.class public sealed Bad.NarrowerInStruct STRUCT { VIRTUAL class Base M() { .override method instance string [System.Runtime]System.Object::ToString() ldnull ret } }
.class public Odd.FewerConstraints extends Base { .method public virtual void Sort<T>() { ret } }
.class public Bad.MoreFlags extends Base { .method public virtual void Sort<class .ctor T>() { ret } }
.class public Bad.MoreBounds extends Base { .method public virtual void Sort<(IGive) T>() { ret } }
.class public Odd.ObjectBound extends Base { .method public virtual void Sort<([System.Runtime]System.Object) T>() { ret } }
.class public Bad.RefusesRefStructs extends Base { .method public virtual void Take<T>() { ret } }
.class public Odd.AllowsRefStructs implements ISort { VIRTUAL void Sort<byreflike T>() { ret } }
.class public Bad.StricterForInterface implements ISort { VIRTUAL void Sort<class T>() { ret } }
.class public Bad.StricterBody implements ISort { VIRTUAL void M<class T>() { .override method instance void ISort::Sort<[1]>() ret } }

// Generics.
.class public Bad.VariantClass`1<+T> {}
.class public Bad.VariantMethod { .method void M<+T>() { ret } }
.class interface public abstract Bad.OutByReference`1<+T> { ABSTRACT !T& M() {} }
.class interface public abstract Bad.OutByPointer`1<+T> { ABSTRACT !T* M() {} }
.class interface public abstract Bad.OutInClass`1<+T> { ABSTRACT class Any`1<!T> M() {} }
.class interface public abstract Odd.OutInArray`1<+T> { ABSTRACT !T[][,] M(class IIn`1<!T[]>) {} }
.class interface public abstract Bad.OutTwiceTurned`1<+T> { ABSTRACT void M(class IIn`1<class IIn`1<!T>>) {} }
.class interface public abstract Bad.OutInFunction`1<+T> { ABSTRACT method !T *() M() {} }
.class interface public abstract Bad.OutAsBound`1<+T> { ABSTRACT void M<(!T) U>() {} }
.class interface public abstract Odd.InAsBound`1<-T> { ABSTRACT void M<(!T) U>() {} }
.class interface public abstract Odd.OutInStatic`1<+T> { .method public static void M(!T) { ret } }
.class interface public abstract Bad.OutInStaticVirtual`1<+T> { .method public static abstract virtual void M(!T) {} }
.class interface public abstract Bad.OutInPlain`1<+T> { .method public void M(!T) { ret } }
.class interface public abstract Bad.OutInInBase`1<+T> implements class IIn`1<!T> {}
.class interface public abstract Missing.OutBesideAbsent`1<+T> { ABSTRACT class [Absent]C`1<int32> M() {} }
.class public sealed Bad.OutInDelegate`1<+T> DELEGATE { CONSTRUCTOR VIRTUAL void Invoke(!T) runtime {} }
.class public sealed Bad.OutInBegin`1<+T> DELEGATE { CONSTRUCTOR VIRTUAL void Invoke() runtime {} VIRTUAL void BeginInvoke(!T) runtime {} }
.class public Bad.ClassForStruct extends class Structs`1<string> {}
.class public Bad.NullableForStruct extends class Structs`1<valuetype [System.Runtime]System.Nullable`1<int32>> {}
.class public Bad.StructForClass extends class Classes`1<int32> {}
.class public Bad.NoConstructor extends class News`1<string> {}
.class public Bad.NoJob extends class Any`1<class Jobs`1<string>[]> {}
.class public Bad.SpanArgument extends class Any`1<SPAN> {}
.class public Bad.LooseParameter`1<T> extends class Structs`1<!T> {}
.class public Odd.ImpliedConstructor`1<valuetype T> extends class News`1<!T> {}
.class public Odd.ChainedStruct`2<valuetype T, (!T) U> extends class Structs`1<!U> {}
.class public Odd.ChainedClass`2<(Base) T, (!T) U> extends class Classes`1<!U> {}
.class public Bad.ChainedConstructor`2<.ctor T, (!T) U> extends class News`1<!U> {}
.class public Odd.BoundedByStruct`1<([System.Runtime]System.Int32) T> extends class Structs`1<!T> {}
.class public Odd.BoundedByStructForNew`1<([System.Runtime]System.Int32) T> extends class News`1<!T> {}
.class public Odd.RefStructParameter`1<byreflike T> extends class Any`1<!T> {}
.class public Bad.InterfaceAsMaker extends class Makers`1<class IMake> {}
.class public Odd.DefaultAsMaker extends class Makers`1<class IMade> {}
.class public Bad.AbstractAsMaker extends class Makers`1<class LazyMaker> {}
.class public Bad.BadArgument extends class Any`1<class Bad.NoRun> {}
.class public Bad.BadBound`1<(Bad.NoRun) T> {}
.class public Missing.AbsentBound`1<([Absent]C) T> {}
.class public Missing.AbsentMethodBound { .method void M<([Absent]C) T>() { ret } }
.class public Bad.BadMethodBound { .method void M<(Bad.NoRun) T>() { ret } }
.class public Bad.CircularBounds`2<(!1) T, (!0) U> {}
.class public Bad.CircularMethodBounds { .method void M<(!!1) T, (!!0) U>() { ret } }
.class public Bad.Grows`1<T> extends class Any`1<class Bad.Grows`1<class Bad.Grows`1<!T>>> {}
.class public Bad.GrowsByArray`1<T> implements class IIn`1<class Bad.GrowsByArray`1<!T[]>> {}
.class public Bad.GrowsWithHelp`1<T> extends class Any`1<class Bad.Helps`1<!T[]>> {}
.class public Bad.Helps`1<T> extends class Any`1<class Bad.GrowsWithHelp`1<!T>> {}
.class public Twins`2<T, U> implements class IIn`1<!T>, class IIn`1<!U> {}
.class public Bad.Collapses extends class Twins`2<string, string> {}
.class public Odd.Swaps`2<T, U> extends class Any`1<class Odd.Swaps`2<!U, !T>> {}

// Access.
.class public Bad.HiddenBase extends Base/Hidden {}
.class public Bad.HiddenArgument extends class Any`1<class Base/Hidden[]> {}
.class public Bad.HiddenInterface implements Base/IHidden {}
.class public Bad.HiddenInterfaceArgument implements class IIn`1<class Base/Hidden> {}
.class public Bad.HiddenBound`1<(Base/Hidden) T> {}
.class public Bad.HiddenMethodBound { .method void M<(Base/Hidden) T>() { ret } }
.class public Bad.HiddenStruct { .field valuetype Base/HiddenValue a }
.class public Bad.HiddenStaticStruct { .field static valuetype Base/HiddenValue a }
.class public Bad.HiddenInStruct { .field valuetype [System.Runtime]System.ValueTuple`1<class Base/Hidden> a }
.class public Bad.BadInStruct { .field valuetype [System.Runtime]System.ValueTuple`1<class Bad.NoRun> a }
.class public Bad.HiddenInBound`1<(class Any`1<class Base/Hidden>) T> {}
.class public Bad.BadInBound`1<(class Any`1<class Bad.NoRun>) T> {}
.class public Missing.AbsentInBound`1<(class Any`1<class [Absent]C>) T> {}
.class public Odd.HiddenEnum { .field valuetype Base/HiddenEnum a }
.class public Odd.HiddenClass { .field class Base/Hidden a }
.class public Bad.FamilyBase extends Base/Inherited {}
.class public Odd.Heir extends Base { .class nested public FamilyBase extends Base/Inherited {} }

.class public abstract sealed Program {
  .method static void Main() {
    .entrypoint
    .locals init (int32 token)
    ldc.i4 0x02000002 stloc.0
  next:
    .try {
      call class [System.Runtime]System.Reflection.Assembly [System.Runtime]System.Reflection.Assembly::GetEntryAssembly()
      callvirt instance class [System.Runtime]System.Reflection.Module [System.Runtime]System.Reflection.Assembly::get_ManifestModule()
      ldloc.0 callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Reflection.Module::ResolveType(int32)
      call void [System.Console]System.Console::WriteLine(object)
      leave step
    }
    catch [System.Runtime]System.TypeLoadException { pop leave step }
    catch [System.Runtime]System.ArgumentOutOfRangeException { pop leave done }
    catch [System.Runtime]System.Exception {
      callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType()
      call void [System.Console]System.Console::WriteLine(object)
      leave step
    }
  step:
    ldloc.0 ldc.i4.1 add stloc.0 br next
  done:
    ret
  }
}
