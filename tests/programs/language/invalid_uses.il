// Which uses of a type, a member or an instruction .NET refuses. Main runs each method of Cases.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly invalid_uses {}

#define CASE ".method public static void"

.class interface public abstract IJob { .method public newslot abstract virtual void Run() {} }
.class public Bad implements IJob { .field public static int32 count .method public static void Run() { ret } }
.class public sealed BadValue extends [System.Runtime]System.ValueType implements IJob {}
.class public BadException extends [System.Runtime]System.Exception implements IJob {}
.class public Structs`1<valuetype T> { .field public static int32 count .method public static void Run() { ret } }
.class public Open`1<T> {
  .field public static int32 count
  .method public static void Run() { ret }
  .method public static void ByDefinition() { ldsfld int32 Open`1::count pop ret }
  .method public static void Use() { ldc.i4.0 newarr !T pop call void class Open`1<class Open`1<!T[]>>::Run() ret }
}
.class public Unused`1<T> { .method public static void Run() { ret } }
.class public Untouched`1<T> { .field public static int32 count }
.class public Owner {
  .class nested private Hidden { .method public static void Run() { ret } }
  .class nested public Exposed extends Owner/Hidden {}
  .class nested public Inner { .method public static void Run() { call void Owner::Private() call void Owner/Hidden::Run() ret } }
  .class nested public Shy { .method private static void Run() { ret } }
  .field public static literal int32 constant = int32(1)
  .field privatescope static int32 scoped
  .method private static void Private() { ret }
  .method privatescope static void Scoped() { ret }
  .method public static void Generic<T>() { ret }
  .method public static void Structs<valuetype T>() { ret }
  .method public static void Takes(class Bad) { ret }
  .method public static class Bad Gives() { ldnull ret }
  .method public static void TakesHidden(class Owner/Hidden) { ret }
  .method public static void PassesHidden() { call void class Open`1<class Owner/Hidden>::Use() ret }
  .method public static void CallsShy() { call void Owner/Shy::Run() ret }
}
.class public Heir extends Owner { .method public static void Run() { call void Owner::Private() ret } }
.method private static void Global() { ret }

.class public abstract sealed Cases {
  CASE StaticCall() { call void Bad::Run() ret }
  CASE StaticField() { ldsfld int32 Bad::count pop ret }
  CASE Cast() { ldnull isinst Bad pop ret }
  CASE Size() { sizeof BadValue pop ret }
  CASE Token() { ldtoken Bad pop ret }
  CASE MethodToken() { ldtoken method void Bad::Run() pop ret }
  CASE FieldToken() { ldtoken field int32 Bad::count pop ret }
  CASE Array() { ldc.i4.0 newarr Bad pop ret }
  CASE Argument() { call void Owner::Generic<class Bad>() ret }
  CASE ClassLocal() { .locals init (class Bad) ret }
  CASE StructLocal() { .locals init (valuetype BadValue) ret }
  CASE Catch() { .try { nop leave end } catch BadException { pop leave end } end: ret }
  CASE ClassParameter() { ldnull call void Owner::Takes(class Bad) ret }
  CASE ClassResult() { call class Bad Owner::Gives() pop ret }
  CASE ClassConstraint() { call void class Structs`1<string>::Run() ret }
  CASE ClassConstraintOfField() { ldsfld int32 class Structs`1<string>::count pop ret }
  CASE MethodConstraint() { call void Owner::Structs<string>() ret }
  CASE MethodConstraintOfToken() { ldtoken method void Owner::Structs<string>() pop ret }
  CASE SpanArgument() { call void Owner::Generic<valuetype [System.Runtime]System.Span`1<int32>>() ret }
  CASE LibraryConstraint() { ldtoken valuetype [System.Runtime]System.Nullable`1<string> pop ret }
  CASE OpenToken() { ldtoken Open`1 pop ldtoken method void Open`1::Run() pop ldtoken field int32 Open`1::count pop ret }
  CASE OpenCast() { ldnull isinst Open`1 pop ret }
  CASE OpenCall() { call void Unused`1::Run() ret }
  CASE OpenField() { ldsfld int32 Untouched`1::count pop ret }
  CASE OpenFieldWithin() { call void class Open`1<int32>::ByDefinition() ret }
  CASE OpenMethod() { call void Owner::Generic<[1]>() ret }
  CASE OpenLocal() { .locals init (class Open`1) ret }
  CASE OpenArgument() { ldtoken class Open`1<class Open`1> pop ret }
  CASE OpenArray() { ldtoken class Open`1[] pop ret }
  CASE Literal() { ldsfld int32 Owner::constant pop ret }
  CASE PrivateOfBase() { call void Heir::Run() ret }
  CASE PrivateOfOuter() { call void Owner/Inner::Run() ret }
  CASE PrivateOfInner() { call void Owner::CallsShy() ret }
  CASE PrivateGlobal() { call void Global() ret }
  CASE PrivateScope() { call void Owner::Scoped() ldsfld int32 Owner::scoped pop ret }
  CASE HiddenInSignature() { ldnull call void Owner::TakesHidden(class Owner/Hidden) ret }
  CASE HiddenAsArgument() { call void Owner::PassesHidden() ret }
  CASE ThroughExposedHeir() { call void class Owner/Exposed::Run() ret }
  CASE FtnAbstract() { ldftn instance void IJob::Run() pop ret }
  CASE VirtftnStatic() { ldstr "" ldvirtftn void Owner/Inner::Run() pop ret }
  CASE ArrayOfVoid() { ldc.i4.0 newarr [System.Runtime]System.Void pop ret }
  CASE ArrayOfByref() { ldc.i4.0 newarr int32& pop ret }
  CASE CastByref() { ldnull castclass int32& pop ret }
  CASE SizeVoid() { sizeof [System.Runtime]System.Void pop ret }
  CASE RetInTry() { .try { ret } finally { endfinally } ret }
  CASE RetInCatch() { .try { ldnull throw } catch object { pop ret } }
  CASE RetInFinally() { .try { leave e } finally { ret } e: ret }
  CASE BranchOutOfTry() { .try { br e } finally { endfinally } e: ret }
  CASE BranchOutOfCatch() { .try { ldnull throw } catch object { pop br e } e: ret }
  CASE BranchIntoTry() { br i .try { nop i: leave e } finally { endfinally } e: ret }
  CASE FallOutOfTry() { .try { nop } finally { endfinally } ret }
  CASE FallOutOfCatch() { .try { ldnull throw } catch object { pop } ret }
  CASE LeaveFinally() { .try { leave e } finally { leave e } e: ret }
  CASE TailNoRet() { tail. call void Owner/Inner::Run() nop ret }
  CASE TailInTry() { .try { tail. call void Owner/Inner::Run() ret } finally { endfinally } }
  CASE TailOnAdd() { ldc.i4.0 ldc.i4.0 tail. add pop ret }
  CASE VolatileOnAdd() { ldc.i4.0 ldc.i4.0 volatile. add pop ret }
  CASE UnalignedOnAdd() { ldc.i4.0 ldc.i4.0 unaligned. 1 add pop ret }
  CASE ReadonlyOnAdd() { ldc.i4.0 ldc.i4.0 readonly. add pop ret }
  CASE ConstrainedOnAdd() { ldc.i4.0 ldc.i4.0 constrained. int32 add pop ret }
  CASE JmpWithStack() { ldc.i4.0 jmp void Owner/Inner::Run() }
  CASE JmpInTry() { .try { jmp void Owner/Inner::Run() } finally { endfinally } }
  CASE CatchResumesTry() { .try { br first again: leave end first: ldnull throw } catch object { pop leave again } catch string { pop leave again } end: ret }
  CASE DeadCodeFallsOut() { .try { leave end } catch object { pop leave end nop } end: ret }
  CASE DeadCodeReturns() { .try { leave end ret } finally { endfinally } end: ret }
  CASE LocallocInFilter() { .try { ldnull throw } filter { pop ldc.i4.8 localloc pop ldc.i4.1 endfilter } { pop leave end } end: ret }
  CASE LocallocInFault() { .try { nop leave end } fault { ldc.i4.8 localloc pop endfinally } end: ret }
  CASE LocallocInTryInCatch() { .try { ldnull throw } catch object { pop .try { ldc.i4.8 localloc pop leave end } finally { endfinally } } end: ret }
  CASE LocallocInTry() { .try { ldc.i4.8 localloc pop leave end } finally { endfinally } end: ret }
  CASE LocallocInUnusedCatch() { .try { call void Owner/Inner::Run() leave end } catch [System.Runtime]System.IO.IOException { pop ldc.i4.8 localloc pop leave end } end: ret }
}

.class public abstract sealed Program {
  .method static void Main() {
    .entrypoint
    .locals init (class [System.Runtime]System.Reflection.MethodInfo[] cases, int32 i, object outcome)
    ldtoken Cases call class [System.Runtime]System.Type [System.Runtime]System.Type::GetTypeFromHandle(valuetype [System.Runtime]System.RuntimeTypeHandle)
    ldc.i4 0x18 // Public and Static.
    callvirt instance class [System.Runtime]System.Reflection.MethodInfo[] [System.Runtime]System.Type::GetMethods(valuetype [System.Runtime]System.Reflection.BindingFlags)
    stloc.0
  next:
    .try {
      ldloc.0 ldloc.1 ldelem.ref ldnull ldnull callvirt instance object [System.Runtime]System.Reflection.MethodBase::Invoke(object, object[]) pop
      ldstr "runs" stloc.2 leave show
    }
    catch [System.Runtime]System.Exception {
      callvirt instance class [System.Runtime]System.Exception [System.Runtime]System.Exception::GetBaseException()
      callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType() stloc.2 leave show
    }
  show:
    ldstr "{0}: {1}" ldloc.0 ldloc.1 ldelem.ref callvirt instance string [System.Runtime]System.Reflection.MemberInfo::get_Name() ldloc.2
    call void [System.Console]System.Console::WriteLine(string, object, object)
    ldloc.1 ldc.i4.1 add dup stloc.1 ldloc.0 ldlen conv.i4 blt next
    ret
  }
}
