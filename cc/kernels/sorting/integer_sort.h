#ifndef SGRAPH_CC_KERNELS_SORTING_INTEGER_SORT_H_
#define SGRAPH_CC_KERNELS_SORTING_INTEGER_SORT_H_

#include <cstdint>

#include "cc/kernels/instruction_set.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels {

// Sorts each of `rows` rows of `length` keys in place. The workers share each
// long row.
void SortIntegers(int32_t* keys, int64_t rows, int64_t length,
                  InstructionSet set, const Workers& workers = {});
void SortIntegers(int64_t* keys, int64_t rows, int64_t length,
                  InstructionSet set, const Workers& workers = {});

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_SORTING_INTEGER_SORT_H_
