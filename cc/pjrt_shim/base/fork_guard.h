#ifndef SGRAPH_CC_PJRT_SHIM_BASE_FORK_GUARD_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_FORK_GUARD_H_

namespace sgraph {

// A plugin's threads do not survive fork(), so a child that calls into it
// would wait for them forever.

// Notes that a plugin has started threads in this process.
void MarkThreadsStarted();

// Whether this process was forked after MarkThreadsStarted().
bool IsForkedChild();

// Throws Error if IsForkedChild().
void CheckNotForked();

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_FORK_GUARD_H_
