#pragma once

#include <sys/time.h>
#include <sys/types.h>

#include <cstdint>
#include <ctime>

// What rsvp uses of libproc, sysctl, kqueue and Apple's additions to POSIX, without the fields that it does
// not.
inline constexpr int PROC_PIDLISTFDS = 1, PROC_PIDPATHINFO_MAXSIZE = 4096, RUSAGE_INFO_V2 = 2;
inline constexpr unsigned PROX_FDTYPE_VNODE = 1, PROX_FDTYPE_SOCKET = 2, PROX_FDTYPE_PIPE = 6;
using rusage_info_t = void*;
struct rusage_info_v2 {
  std::uint64_t ri_user_time, ri_system_time, ri_pageins, ri_resident_size, ri_diskio_bytesread,
      ri_diskio_byteswritten, ri_child_user_time, ri_child_system_time;
};
struct proc_fdinfo {
  std::int32_t proc_fd;
  std::uint32_t proc_fdtype;
};
int proc_listallpids(void* buffer, int size);
int proc_pidinfo(int pid, int flavor, std::uint64_t argument, void* buffer, int size);
int proc_pidpath(int pid, void* buffer, std::uint32_t size);
int proc_pid_rusage(int pid, int flavor, rusage_info_t* buffer);
int proc_regionfilename(int pid, std::uint64_t address, void* buffer, std::uint32_t size);

inline constexpr int CTL_KERN = 1, KERN_PROC = 14, KERN_PROC_PID = 1, KERN_PROCARGS2 = 49, KERN_PROCNAME = 62;
inline constexpr int SRUN = 2, SZOMB = 5, P_WEXIT = 0x2000, P_EXEC = 0x4000, P_TRANSLATED = 0x20000;
struct kinfo_proc {
  struct {
    timeval p_starttime;
    int p_flag;
    char p_stat;
    char p_comm[17];
  } kp_proc;
  struct {
    struct {
      uid_t cr_uid;
    } e_ucred;
    pid_t e_ppid;
  } kp_eproc;
};
int sysctl(int* name, unsigned length, void* answer, std::size_t* size, void* setting,
           std::size_t setting_size);
inline int sysctlbyname(const char* /*name*/, void* /*answer*/, std::size_t* /*size*/, void* /*setting*/,
                        std::size_t /*setting_size*/) {
  return -1;
}

inline constexpr int EVFILT_PROC = -5, EV_ADD = 1;
inline constexpr std::uint32_t NOTE_EXIT = 0x80000000, NOTE_EXITSTATUS = 0x4000000;
struct kevent {
  std::uintptr_t ident;
  std::int16_t filter;
  std::uint16_t flags;
  std::uint32_t fflags;
  std::intptr_t data;
};
int kqueue();
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
int kevent(int queue, const struct kevent* wishes, int wish_count, struct kevent* news, int room,
           const timespec* timeout);
#pragma GCC diagnostic pop

// These are only declared well enough to compile, and do nothing.
inline constexpr uid_t KAUTH_UID_NONE = ~0U - 100, KAUTH_GID_NONE = ~0U - 100;
inline constexpr int QOS_CLASS_USER_INTERACTIVE = 0x21, QOS_CLASS_UTILITY = 0x11, F_PREALLOCATE = 42,
                     F_ALLOCATEALL = 4, F_PEOFPOSMODE = 3;
struct fstore_t {
  unsigned fst_flags;
  int fst_posmode;
  off_t fst_offset, fst_length;
};
inline int pthread_setname_np(const char*) {
  return 0;
}
inline int pthread_set_qos_class_self_np(int, int) {
  return 0;
}
inline int pthread_setugid_np(uid_t, gid_t) {
  return -1;
}
inline int getgrouplist(const char*, int, int*, int* count) {
  return *count = 1;
}
inline char*** _NSGetArgv() {
  static char* none[1] = {nullptr};
  static char** arguments = none;
  return &arguments;
}
