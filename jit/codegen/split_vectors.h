#pragma once

// A vector that finds no argument register is passed as its words, which are F64s and so find none either. Then every
// stack argument is one word, and those of a tail call can be moved over its caller's in any order.
namespace hunch::jit {

class Graph;
struct Instruction;

void split_vector_parameters(Graph& graph);

// Returns the first of the instructions that now make the call.
Instruction* split_vector_arguments(Graph& graph, Instruction* call);

}  // namespace hunch::jit
