#include "cc/kernels/lapack/kernels.h"

#include <algorithm>
#include <deque>
#include <random>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

constexpr int64_t kFlags[] = {0, 1};
constexpr std::string_view kOptions[] = {"transposed_a", "transposed_b",
                                         "transposed", "lower", "unit"};

const Kernel& Find(std::string_view name) {
  return *std::ranges::find(LapackKernels(), name, &Kernel::name);
}

TEST(LapackKernelsTest, SolvesAStackAndRefusesRowsThatAreNotThere) {
  TestArray<double> a(DType::kF64, {2, 2, 2}), lu = a,
                                               b(DType::kF64, {2, 2, 1}), x = b;
  TestArray<int32_t> rows(DType::kI32, {2, 2});
  a.values = {0, 2, 1, 0, 4, 0, 0, 1};
  b.values = {6, 5, 8, 7};
  std::vector<Attribute> plain;
  for (std::string_view name : kOptions) plain.push_back({name, {kFlags, 1}});
  Find("sgraph.lu").run({{a}, {lu, rows}, plain});
  const Call solve = {{lu, rows, b}, {x}, plain};
  Find("sgraph.lu_solve").run(solve);
  EXPECT_EQ(x.values, (std::vector<double>{5, 3, 2, 7}));
  for (int32_t row : {-1, 2}) {
    rows.values[3] = row;
    EXPECT_THROW(Find("sgraph.lu_solve").run(solve), Error);
  }
}

// As from a damaged artifact. A sanitizer would see a missing check.
TEST(LapackKernelsTest, AnyCallRunsOrIsRefused) {
  std::minstd_rand random;
  const auto pick = [&](int count) { return random() / 16 % count; };
  for (const Kernel& kernel : LapackKernels()) {
    ASSERT_TRUE(kernel.is_available());
    int runs = 0;
    for (int trial = 0; trial < 4000; ++trial) {
      constexpr int64_t kSides[] = {0, 1, 2, 18};
      const int64_t sides[] = {kSides[pick(4)], kSides[pick(4)]};
      std::deque<TestArray<float>> arrays;
      const auto array = [&](int rank, bool is_integer) -> Array {
        std::vector<int64_t> shape = {2, sides[pick(2)], sides[pick(2)]};
        shape.resize(rank);
        return arrays.emplace_back(is_integer ? DType::kI32 : DType::kF32,
                                   shape);
      };
      Call call = {
          {array(3, false), array(2 + pick(2), pick(2)), array(3, false)}};
      for (int i = pick(3); i >= 0; --i)
        call.results.push_back(array(1 + pick(3), !pick(4)));
      for (std::string_view name : kOptions)
        call.attributes.push_back({name, {kFlags + pick(2), 1}});
      try {
        kernel.run(call);
        ++runs;
      } catch (const Error&) {
      }
    }
    EXPECT_GT(runs, 0) << kernel.name;
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
