// Mounts a squashfs image as an AppImage does: for one user alone, whom not even root may follow. It then
// runs a command as that user. The arguments are the image, the folder and the command. Run it under unshare
// -m.
#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>

#include "../target.h"

int main(int count, char** arguments) {
  enum { User = 65534 };
  const int device = open("/dev/fuse", O_RDWR);
  char text[96];
  snprintf(text, sizeof text, "fd=%d,rootmode=40000,user_id=%d,group_id=%d", device, User, User);
  if (count < 4 || mount("image", arguments[2], "fuse", MS_RDONLY, text) != 0) return 77;
  if (setgid(User) != 0 || setuid(User) != 0) return 1;
  if (fork() == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    snprintf(text, sizeof text, "/dev/fd/%d", device);
    execlp("squashfuse", "squashfuse", "-f", arguments[1], text, NULL);
    return 1;
  }
  close(device);
  execv(arguments[3], arguments + 3);
  return 1;
}
