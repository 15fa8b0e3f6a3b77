/* The guest's only process: it loads and unloads the module, and reboots, which ends QEMU. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

int main(void)
{
	if (syscall(SYS_finit_module, open("/module.ko", O_RDONLY), "", 0) ||
	    syscall(SYS_delete_module, "raid_xor_test", 0))
		perror("FAIL");
	else
		puts("PASS");
	fflush(stdout);
	tcdrain(STDOUT_FILENO);
	return reboot(RB_AUTOBOOT);
}
