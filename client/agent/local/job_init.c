/* The first process in a job's sandbox. When it exits, the kernel kills every other process there.
 * Its child gives up all privilege, and only then takes on the tenant's environment. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/json/get.h"
#include "client/agent/job_environment.h"
#include "client/agent/local/confine.h"
#include "client/agent/local/run.h"

static _Noreturn void give_up(const char *step)
{
    dprintf(STDERR_FILENO, "Cannot %s: %s.\n", step, strerror(errno));
    _exit(EXIT_FAILURE);
}

static void become_tenant(json_t *job)
{
    struct arena arena = {0};
    json_t *listed = json_object_get(job, "groups");
    gid_t *groups = ARENA_NEW(&arena, gid_t, json_array_size(listed));
    for (size_t i = 0; i < json_array_size(listed); i++)
        groups[i] = (gid_t)json_integer_value(json_array_get(listed, i));
    uid_t uid = (uid_t)json_get_integer(job, "uid");
    if (getuid() == 0 && (setgroups(json_array_size(listed), groups) < 0 ||
                          setresgid(uid, uid, uid) < 0 || setresuid(uid, uid, uid) < 0))
        give_up("become the tenant's user");

    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (getuid() == 0 || syscall(SYS_capset, &header, none) < 0)
        give_up("give up privileges");
    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL); /* namespaces do not hide the agent's */
    if (chdir(WORKSPACE_PATH) < 0)
        give_up("enter the workspace");
}

/* The command waits until its start is on disk. */
static _Noreturn void run_command(json_t *job)
{
    become_tenant(job);
    char word = LINE_CONFINED;
    if (write(JOB_INIT_LINE_FD, &word, 1) != 1 || read(JOB_INIT_LINE_FD, &word, 1) != 1 ||
        word != LINE_GO)
        _exit(EXIT_FAILURE);

    const char *name;
    json_t *value;
    umask(JOB_UMASK);
    clearenv();
    json_object_foreach (json_object_get(job, "env"), name, value)
        setenv(name, json_string_value(value), 1);
    argv_exec(json_object_get(job, "command"),
              (int[]){open("/dev/null", O_RDONLY), STDOUT_FILENO, STDERR_FILENO},
              STDERR_FILENO + 1);
}

/* The job ends with its command. But once it has been told to stop, a shell may die at once while
 * its children still write a checkpoint, so then it ends with its last process. */
static _Noreturn void reap(pid_t command, int endings)
{
    bool is_stopping = false;
    int exit_code = -1;
    for (;;) {
        int status;
        pid_t ended;
        while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
            if (ended == command)
                exit_code = exit_code_of(status);
        if (exit_code >= 0 && (!is_stopping || ended < 0))
            _exit(exit_code);

        struct pollfd ready[] = {{endings, POLLIN}, {JOB_INIT_LINE_FD, POLLIN}};
        struct signalfd_siginfo ending;
        char word;
        poll(ready, COUNT_OF(ready), -1);
        if ((ready[0].revents && read(endings, &ending, sizeof ending) < 0) ||
            (ready[1].revents && read(JOB_INIT_LINE_FD, &word, 1) != 1))
            _exit(128 + SIGKILL);
        if (ready[1].revents) {
            is_stopping = true;
            kill(-1, SIGTERM);
        }
    }
}

_Noreturn void job_init_main(void)
{
    /* Anywhere else, kill(-1) would reach processes that are not the job's. */
    if (getpid() != 1) {
        dprintf(STDERR_FILENO, "gpupool-agent: " AS_JOB_INIT " is for the agent's own use.\n");
        _exit(EXIT_FAILURE);
    }
    prctl(PR_SET_DUMPABLE, 0); /* a job of the same user must not trace it */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    json_t *job = json_loadf(stdin, 0, NULL);
    int endings = signalfd(-1, &children, SFD_CLOEXEC), begun[2];
    if (!job || endings < 0 || pipe2(begun, O_CLOEXEC) < 0)
        give_up("prepare the job");

    pid_t command = fork();
    if (command == 0)
        run_command(job);
    /* The line is the child's until it runs the command, which closes its end of `begun`. */
    close(begun[1]);
    if (command < 0 || read(begun[0], &(char){0}, 1) < 0)
        give_up("start the job");
    reap(command, endings);
}
