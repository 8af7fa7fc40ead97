#include "cc/pjrt_shim/execute/executable.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <thread>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ExecutableTest : public ::testing::Test {
 protected:
  std::string Refusal(ErrorCode code, const Executable& executable,
                      std::vector<Buffer> arguments) {
    return ErrorFrom(code, [&] { executable.Execute(arguments); });
  }

  Client client = CpuClient(2);
  Device device = client.devices()[1];
  Buffer x = Upload(device, {1, 2}), y = Upload(device, {10, 20});
};

TEST_F(ExecutableTest, RunsOnItsDevice) {
  Buffer sum = Executable(device, Add()).Execute(std::vector{x, y})[0];
  EXPECT_EQ(sum.device(), device);
  EXPECT_THAT(Download(sum), ElementsAre(11, 22));
}

TEST_F(ExecutableTest, RefusesWrongArgumentsBeforeDonating) {
  Executable add(device, Add(/*donate_x=*/true));
  int32_t integers[] = {1, 2};
  Buffer same_size = Buffer::FromHost(device, TensorType(DType::kI32, {2}),
                                      std::as_bytes(std::span(integers)));
  constexpr auto kInvalid = ErrorCode::kInvalidArgument;
  EXPECT_EQ(Refusal(kInvalid, add, {x}), "expected 2 arguments, got 1");
  EXPECT_EQ(Refusal(kInvalid, add, {x, same_size}),
            "y: expected f32[2], got i32[2]");
  EXPECT_THAT(Refusal(kInvalid, add, {x, y.CopyTo(client.devices()[0])}),
              HasSubstr("y: expected a buffer on cpu:1, got one on cpu:0"));
  EXPECT_THAT(Refusal(kInvalid, add, {x, y.CopyTo(CpuClient(2).devices()[1])}),
              HasSubstr("of another client"));
  EXPECT_THAT(Refusal(ErrorCode::kUnusableBuffer, add, {x, x}),
              HasSubstr("x cannot be donated: the same buffer is also y"));
  auto ban = x.ForbidDonation();
  EXPECT_THAT(Refusal(ErrorCode::kUnusableBuffer, add, {x, y}),
              HasSubstr("a graph has captured"));
  EXPECT_FALSE(x.IsDeleted());
}

TEST_F(ExecutableTest, DonationReusesTheMemory) {
  Executable add(device, Add(/*donate_x=*/true));
  const void* address = x.View().get();
  Buffer sum = add.Execute(std::vector{x, y})[0];
  EXPECT_EQ(sum.View().get(), address);
  EXPECT_THAT(Refusal(ErrorCode::kUnusableBuffer, add, {x, y}),
              HasSubstr("x (f32[2]) was donated"));
}

TEST_F(ExecutableTest, DonationLeavesAViewUnchanged) {
  auto view = x.View();
  EXPECT_THAT(
      Download(Executable(device, Add(true)).Execute(std::vector{x, y})[0]),
      ElementsAre(11, 22));
  EXPECT_EQ(static_cast<const float*>(view.get())[0], 1);
}

TEST_F(ExecutableTest, MaximumPropagatesNan) {
  Program program = Add();
  program.stablehlo.replace(program.stablehlo.find(".add"), 4, ".maximum");
  std::vector arguments = {Upload(device, {1, NAN}), Upload(device, {NAN, 1})};
  for (float value :
       Download(Executable(device, program).Execute(arguments)[0]))
    EXPECT_TRUE(std::isnan(value));
}

TEST_F(ExecutableTest, ALongLoopDoesNotRunInsideTheLaunch) {
  Executable count(device, Count(200'000'000));
  Buffer result = count.Execute(std::vector{Upload(device, {0})})[0];
  EXPECT_FALSE(result.IsReady());
  EXPECT_THAT(Download(result), ElementsAre(1 << 24));
}

TEST_F(ExecutableTest, AnImpossibleAllocationIsAnError) {
  Program huge = {
      R"(func.func @main(%x: tensor<2xf32>) -> tensor<2x9999999999999xf32> {
      %0 = stablehlo.broadcast_in_dim %x, dims = [0] : (tensor<2xf32>) -> tensor<2x9999999999999xf32>
      return %0 : tensor<2x9999999999999xf32>
    })",
      {{"x", x.type()}}};
  EXPECT_THAT(Refusal(ErrorCode::kOutOfMemory, Executable(device, huge), {x}),
              HasSubstr("out of memory"));
}

TEST_F(ExecutableTest, ManyThreadsRunLongChains) {
  Executable count(device, Count(10));
  std::vector<std::jthread> threads;
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([&, t] {
      std::vector state = {Upload(device, {static_cast<float>(t)})};
      for (int i = 0; i < 100; ++i) state = count.Execute(state);
      EXPECT_THAT(Download(state[0]), ElementsAre(t + 1000));
    });
  }
}

Program Sum() {
  return {
      R"(func.func @main(%x: tensor<1xf32> {tf.aliasing_output = 0 : i32}) -> tensor<1xf32> {
      %sum = "stablehlo.all_reduce"(%x) ({
        ^bb0(%a: tensor<f32>, %b: tensor<f32>):
          %0 = stablehlo.add %a, %b : tensor<f32>
          stablehlo.return %0 : tensor<f32>
      }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<1xf32>) -> tensor<1xf32>
      return %sum : tensor<1xf32>
    })",
      {{"x", TensorType(DType::kF32, {1}), /*donated=*/true}}};
}

TEST_F(ExecutableTest, NoReplicaStartsUnlessAllCan) {
  std::vector<Device> devices = {device, client.devices()[0]};
  Executable sum(devices, Sum());
  Buffer first = Upload(devices[0], {1}), second = Upload(devices[1], {2});
  auto run = [&](std::vector<std::vector<Buffer>> lists) {
    return sum.ExecuteReplicas(lists);
  };
  EXPECT_THAT(ErrorFrom(ErrorCode::kInvalidArgument, [&] { run({{first}}); }),
              HasSubstr("each of 2 replicas, got 1"));
  EXPECT_THAT(
      ErrorFrom(ErrorCode::kInvalidArgument, [&] { run({{first}, {first}}); }),
      HasSubstr("replica 1: x: expected a buffer on cpu:0"));
  auto results = run({{first}, {second}});
  EXPECT_THAT(Download(results[1][0]), ElementsAre(3));
  EXPECT_EQ(results[1][0].device(), devices[1]);
  EXPECT_TRUE(second.IsDeleted());
  EXPECT_THROW(Executable(std::vector{device, device}, Sum()), Error);
}

TEST_F(ExecutableTest, DeletingAnArgumentDuringALaunchStrandsNoReplica) {
  Executable sum(client.devices(), Sum());
  for (int i = 0; i < 200; ++i) {
    std::vector<std::vector<Buffer>> lists = {
        {Upload(client.devices()[0], {1})}, {Upload(device, {2})}};
    std::jthread deleter([&] { lists[1][0].Delete(); });
    auto run = [&] {
      EXPECT_THAT(Download(sum.ExecuteReplicas(lists)[0][0]), ElementsAre(3));
    };
    EXPECT_NE(ErrorFrom(ErrorCode::kUnusableBuffer, run), "(another code)");
  }
}

TEST(Lifetimes, AnyOrderOfDestructionIsSafeWithWorkInFlight) {
  std::array order = {0, 1, 2, 3};
  do {
    std::optional client = CpuClient();
    std::optional<Executable> count(std::in_place, client->devices()[0],
                                    Count(100'000));
    std::vector input = {Upload(client->devices()[0], {0})};
    std::vector output = count->Execute(input);
    std::function<void()> destroy[] = {
        [&] { client.reset(); }, [&] { count.reset(); }, [&] { input.clear(); },
        [&] { output.clear(); }};
    for (int i : order) {
      if (i == order.back() && i == 3) {
        EXPECT_THAT(Download(output[0]), ElementsAre(100'000));
      }
      destroy[i]();
    }
  } while (std::ranges::next_permutation(order).found);
}

}  // namespace
}  // namespace sgraph::testing
