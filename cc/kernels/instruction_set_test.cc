#include "cc/kernels/instruction_set.h"

#include <fstream>
#include <string>

#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(InstructionSetTest, AgreesWithTheOperatingSystem) {
  std::ifstream cpus("/proc/cpuinfo");
  std::string flags;
  while (std::getline(cpus, flags) && !flags.starts_with("flags")) {
  }
  auto has = [&](const char* flag) { return flags.find(flag) != flags.npos; };
  EXPECT_EQ(BestInstructionSet(), has(" avx512bw") ? InstructionSet::kAvx512
                                  : has(" avx2")   ? InstructionSet::kAvx2
                                                   : InstructionSet::kSse2);
}

}  // namespace
}  // namespace sgraph::kernels
