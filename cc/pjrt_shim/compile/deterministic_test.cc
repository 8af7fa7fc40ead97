#include "cc/pjrt_shim/compile/deterministic.h"

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

TEST(MakeDeterministic, KeepsTheCallersFlags) {
  XlaFlags added, kept = {{"xla_cpu_enable_fast_math", true}};
  MakeDeterministic(testing::CpuClient(), added);
  MakeDeterministic(testing::CpuClient(), kept);
  EXPECT_FALSE(std::get<bool>(added.at("xla_cpu_enable_fast_math")));
  EXPECT_TRUE(std::get<bool>(kept.at("xla_cpu_enable_fast_math")));
}

TEST(MakeDeterministic, AddsToTheCallersDisabledPasses) {
  XlaFlags flags = {{kDisabledPasses, std::string("dce")}};
  MakeDeterministic(testing::CpuClient(), flags);
  EXPECT_EQ(std::get<std::string>(flags.at(kDisabledPasses)),
            "cpu-parallel-task-assigner,dce");
}

}  // namespace
}  // namespace sgraph
