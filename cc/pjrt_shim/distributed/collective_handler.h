#ifndef SGRAPH_CC_PJRT_SHIM_DISTRIBUTED_COLLECTIVE_HANDLER_H_
#define SGRAPH_CC_PJRT_SHIM_DISTRIBUTED_COLLECTIVE_HANDLER_H_

#include "cc/pjrt_shim/pjrt/plugin.h"

// Serves the custom calls that sgraph/passes/mpi.py lowers to. The
// status, an i32, passes through each, and so keeps them in one order.
//
//   %rank = stablehlo.custom_call @sgraph.mpi.rank()
//   %new_status = stablehlo.custom_call @sgraph.mpi.begin(%status)
//
// The latter is the Job's handshake, with the attributes `fingerprint` and
// `activity`.
//
//   %new_status, %y = stablehlo.custom_call @sgraph.mpi(%status, %x)
//
// has the attributes `op` and `ranks`, a table with rows of `width`:
//
//   op               a row                 %x -> %y, for rows of n
//   sum, max, min    a group               [...] -> [...]
//   all_gather       a group               [...] -> [n, ...]
//   reduce_scatter   a group               [n, ...] -> [...]
//   all_to_all       a group               [n, ...] -> [n, ...]
//   permute          a source, a target    [...] -> [...]
//
// Sums take integers, f32, f64 and complex numbers; max and min, signed
// integers.
namespace sgraph::distributed {

// For the programs that `plugin` compiles from now on. They fail unless the
// process has joined its Job.
void RegisterCollectives(const Plugin& plugin);

}  // namespace sgraph::distributed

#endif  // SGRAPH_CC_PJRT_SHIM_DISTRIBUTED_COLLECTIVE_HANDLER_H_
