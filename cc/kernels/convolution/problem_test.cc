#include "cc/kernels/convolution/problem.h"

#include <cstdint>
#include <limits>

#include "cc/kernels/convolution/test_cases.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

Problem Read(const Call& call) {
  return ReadProblem(call, call.operand(0), call.operand(1), call.result(0));
}

TEST(ProblemTest, FindsWhereReversedAxesStart) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    TestCase<float> test(RandomProblem(seed, 1000));
    const Problem read = Read(test.Forward());
    EXPECT_EQ(read.input.offset, test.problem.input.offset);
    EXPECT_EQ(read.weights.offset, test.problem.weights.offset);
    EXPECT_EQ(read.output.offset, test.problem.output.offset);
  }
}

TEST(ProblemTest, RefusesEachAttributeThatIsOutOfRange) {
  using Limits = std::numeric_limits<int64_t>;
  TestCase<float> test(ImageProblem(2, 4, 2, 3, 5, true));
  Call call = test.Forward();
  for (Attribute& attribute : call.attributes) {
    const auto original = attribute.values;
    for (size_t i = 0; i < original.size(); ++i) {
      for (int64_t bad : {Limits::min(), Limits::max(), int64_t{1} << 31}) {
        std::vector values(original.begin(), original.end());
        values[i] = bad;
        attribute.values = values;
        EXPECT_THROW(Read(call), Error) << attribute.name << i;
      }
    }
    attribute.values = original.subspan(1);
    EXPECT_THROW(Read(call), Error) << attribute.name;
    attribute.values = original;
  }
}

TEST(ProblemTest, RefusesArraysThatDoNotFit) {
  TestCase<float> test(ImageProblem(2, 4, 2, 3, 5, true));
  Call mixed = test.Forward();
  mixed.operands[1].dtype = DType::kF64;
  EXPECT_THROW(Read(mixed), Error);
  --test.lengths[0];
  EXPECT_THROW(Read(test.Forward()), Error);
  ++test.lengths[0];
  test.problem.output.strides[kGroup] = 1;
  EXPECT_THROW(Read(test.Forward()), Error);
}

}  // namespace
}  // namespace sgraph::kernels::convolution
