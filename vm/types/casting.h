#pragma once

namespace hunch::vm {

class Type;

// Whether a `from`, boxed if it is a value, can be cast to `to`: through base classes, interfaces, variance or array
// covariance. T is not assignable to Nullable<T>.
bool is_assignable(Type* from, Type* to);

// Machine code can only probe for an answer, so its casts are all remembered. Reflection may ask of every pair of
// types.
enum class Remember : bool { IfFrequent, Always };

// Whether isinst succeeds on an object of exactly `object_type`. A boxed T is an instance of Nullable<T>. The answer
// is left in the object type's lookup table, under the key `target`, as 0 or 1, unless the object has the last word.
bool is_instance_of(Type* object_type, Type* target, Remember remember = Remember::Always);

// Whether `target` is an interface that `object_type` lacks, but that each object of it may claim for itself through
// IDynamicInterfaceCastable.
bool is_decided_by_object(Type* object_type, Type* target);

// Whether `unbox target` accepts a box of `boxed`: an enum and its underlying type stand in for each other.
bool can_unbox(Type* boxed, Type* target);

}  // namespace hunch::vm
