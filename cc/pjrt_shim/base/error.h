#ifndef SGRAPH_CC_PJRT_SHIM_BASE_ERROR_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_ERROR_H_

#include <stdexcept>
#include <string>

namespace sgraph {

enum class ErrorCode {
  kInvalidArgument,  // A wrong type, count or device.
  kUnusableBuffer,   // Deleted, donated, or not free to be donated.
  kOutOfMemory,
  kPlugin,       // Missing, incompatible, or unable to start.
  kForked,       // Used in a forked child.
  kBackend,      // Anything else that the plugin reports.
  kCheckFailed,  // A check inside the program.
  kFile,         // Cannot be read or written.
  kMissingFile,
  kFormat,  // A file that is damaged, foreign, newer or beyond a limit.
};

// The one exception type of this library.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_ERROR_H_
