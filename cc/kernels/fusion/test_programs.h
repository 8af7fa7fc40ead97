#ifndef SGRAPH_CC_KERNELS_FUSION_TEST_PROGRAMS_H_
#define SGRAPH_CC_KERNELS_FUSION_TEST_PROGRAMS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "cc/kernels/call.h"
#include "cc/kernels/fusion/operation.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

// The attributes of a fusion of f32 values.
struct TestProgram {
  std::vector<int64_t> shape, fields = {}, views = {};

  template <typename B = int64_t>
  int64_t Add(Operation operation, int64_t a, B b = {}, int64_t c = 0,
              int64_t d = 0) {
    fields.insert(fields.end(), {static_cast<int64_t>(operation),
                                 static_cast<int64_t>(DType::kF32), a,
                                 static_cast<int64_t>(b), c, d});
    return fields.size() / 6 - 1;
  }

  // `axes` has a size and a stride for each.
  int64_t Load(int64_t operand, const std::vector<int64_t>& axes) {
    const int64_t at = views.size();
    views.insert(views.end(), {0, std::ssize(axes) / 2});
    views.insert(views.end(), axes.begin(), axes.end());
    return Add(Operation::kLoad, operand, 0, at);
  }

  Call AsCall(std::vector<Array> operands, std::vector<Array> results) const {
    return {std::move(operands),
            std::move(results),
            {{"shape", shape}, {"program", fields}, {"views", views}}};
  }
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_TEST_PROGRAMS_H_
