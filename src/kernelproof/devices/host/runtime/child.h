// Another program, whose output is read through a pipe.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

namespace kp {

class Child {
public:
    // Its descriptor `unused` leads to /dev/null. If it cannot be started, its output is empty.
    Child(const char* const* command, char* const* variables, int unused) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC)) return;
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_addopen(&actions, unused, "/dev/null", O_RDWR, 0);
        has_started = !posix_spawnp(&id, *command, &actions, nullptr, const_cast<char**>(command), variables);
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        output = ends[0];
    }
    Child(const Child&) = delete;
    ~Child() {
        if (has_started) TEMP_FAILURE_RETRY(waitpid(id, nullptr, 0));
    }

    int output = -1;  // The caller's to close. It stays -1 if there is no pipe.

private:
    pid_t id;
    bool has_started = false;
};

}  // namespace kp
