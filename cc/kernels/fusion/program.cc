#include "cc/kernels/fusion/program.h"

#include <span>

#include "cc/kernels/fusion/arithmetic.h"
#include "cc/kernels/fusion/elementary.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {
namespace {

constexpr size_t kFields = 6;

template <typename Enum>
Enum AsEnum(int64_t number) {
  Expect(number >= 0 && number < 256, "a known operation, reduction or dtype");
  return static_cast<Enum>(number);
}

class Decoder {
 public:
  Decoder(const Call& call, FusionProgram& program)
      : call_(call),
        set_(call.instruction_set),
        program_(program),
        is_written_(call.results.size()) {}

  void Add(std::span<const int64_t, kFields> fields) {
    Instruction& next =
        program_.instructions.emplace_back(AsEnum<Operation>(fields[0]));
    const DType dtype = AsEnum<DType>(fields[1]);
    const int64_t a = fields[2], b = fields[3], c = fields[4];
    switch (next.operation) {
      case Operation::kLoad:
        return Load(next, call_.operand(a), b, c);
      case Operation::kGather:
        next.gathered =
            GatheredRows(call_.operand(a), call_.operand(b), Count(next));
        next.width = next.gathered.width();
        return;
      case Operation::kConstant:
        next.is_per_row = b;
        next.width = ElementSize(dtype);
        next.repeat = FindRepeat(next.width, set_);
        next.bits = a;
        return Expect(next.repeat, "a constant of at most 8 bytes");
      case Operation::kSpread: {
        const Instruction& input = Use(next, 0, a, /*needs_elements=*/true);
        next.width = input.width;
        next.repeat = FindRepeat(next.width, set_);
        return Expect(input.is_per_row, "a value per row to spread");
      }
      case Operation::kReduceRows:
        Reduce(next, a, b, c, dtype);
        next.is_per_row = true;
        next.width = next.reducer.width;
        return;
      case Operation::kStore:
        return Store(next, a, b);
      case Operation::kStoreRowReduction:
        Reduce(next, a, b, c, dtype);
        return WriteReduction(next, fields[5], program_.batch * program_.rows);
      case Operation::kStoreColumnReduction:
        Reduce(next, a, b, c, dtype);
        Expect(next.inputs[1] < 0, "no factors in a reduction of columns");
        return WriteReduction(next, fields[5],
                              program_.batch * program_.columns);
      case Operation::kConvert:
        return Apply(next, FindConversion(AsEnum<DType>(b), dtype, set_),
                     fields);
      default:
        const auto find =
            next.operation < Operation::kExp ? FindArithmetic : FindElementary;
        return Apply(next, find(next.operation, dtype, set_), fields);
    }
  }

  void Finish() const {
    for (bool is_written : is_written_)
      Expect(is_written, "a store to each result");
  }

 private:
  int64_t Count(const Instruction& instruction) const {
    return program_.batch * program_.rows *
           (instruction.is_per_row ? 1 : program_.columns);
  }

  Instruction& Use(Instruction& user, int place, int64_t value,
                   bool needs_elements) {
    auto& instructions = program_.instructions;
    Expect(value >= 0 && value < std::ssize(instructions) - 1 &&
               instructions[value].width,
           "operands that are earlier values");
    user.inputs[place] = value;
    if (needs_elements) instructions[value].may_be_uniform = false;
    return instructions[value];
  }

  void Write(Instruction& writer, int64_t index, int64_t count) {
    writer.result = &call_.result(index);
    Expect(!is_written_[index] && writer.result->size() == count,
           "one store to each result, of its size");
    is_written_[index] = true;
  }

  void Load(Instruction& next, const Array& operand, bool is_per_row,
            int64_t at) {
    const auto views = call_.Ints("views");
    Expect(at >= 0 && at <= std::ssize(views) - 2 && views[at + 1] >= 0 &&
               views[at + 1] <= (std::ssize(views) - at - 2) / 2,
           "a view for each load");
    next.is_per_row = is_per_row;
    next.view =
        View(operand, views[at], views.subspan(at + 2, 2 * views[at + 1]),
             Count(next), set_);
    next.width = next.view.width();
  }

  void Store(Instruction& next, int64_t value, int64_t index) {
    Instruction& input = Use(next, 0, value, /*needs_elements=*/true);
    next.is_per_row = input.is_per_row;
    Write(next, index, Count(next));
    Expect(static_cast<int>(ElementSize(next.result->dtype)) == input.width,
           "a result of the stored value's width");
    if (input.elementwise.run) input.result = next.result;
  }

  void Reduce(Instruction& next, int64_t value, int64_t number, int64_t factors,
              DType dtype) {
    const auto reduction = AsEnum<Reduction>(number);
    next.reducer = FindReducer(reduction, dtype, set_);
    for (int i = 0; i < (reduction == Reduction::kSumOfProducts ? 2 : 1); ++i) {
      const Instruction& input =
          Use(next, i, i ? factors : value, /*needs_elements=*/true);
      Expect(!input.is_per_row && input.width == next.reducer.width,
             "a known reduction of a whole value of its dtype");
    }
  }

  void WriteReduction(Instruction& next, int64_t index, int64_t count) {
    Write(next, index, count);
    const int width = ElementSize(next.result->dtype);
    Expect(next.reducer.find_in_rows ? width == 4 || width == 8
                                     : width == next.reducer.width,
           "a result of the reduction's width");
  }

  void Apply(Instruction& next, const Elementwise& elementwise,
             std::span<const int64_t, kFields> fields) {
    Expect(elementwise.run, "an operation that its dtype has");
    next.elementwise = elementwise;
    next.width = elementwise.result_width;
    for (int i = 0; i < 3 && elementwise.operand_widths[i]; ++i) {
      const Instruction& input =
          Use(next, i, fields[2 + i], /*needs_elements=*/false);
      if (i == 0) next.is_per_row = input.is_per_row;
      Expect(input.width == elementwise.operand_widths[i] &&
                 input.is_per_row == next.is_per_row,
             "operands of the operation's dtype and of one shape");
    }
  }

  const Call& call_;
  InstructionSet set_;
  FusionProgram& program_;
  std::vector<bool> is_written_;
};

}  // namespace

FusionProgram::FusionProgram(const Call& call) {
  const auto shape = call.Ints("shape"), fields = call.Ints("program");
  int64_t size = 1;
  Expect(shape.size() == 3, "a batch size, rows and columns");
  for (int64_t length : shape) {
    Expect(length > 0 && !__builtin_mul_overflow(size, length, &size) &&
               size < int64_t{1} << 56,
           "a shape of 1 to 2^56 elements");
  }
  batch = shape[0], rows = shape[1], columns = shape[2];
  Expect(fields.size() % kFields == 0 &&
             fields.size() <= kFields * kMaxInstructions,
         "up to 4096 instructions of six numbers");
  instructions.reserve(fields.size() / kFields);
  Decoder decoder(call, *this);
  for (size_t at = 0; at < fields.size(); at += kFields)
    decoder.Add(fields.subspan(at).first<kFields>());
  decoder.Finish();
}

}  // namespace sgraph::kernels
