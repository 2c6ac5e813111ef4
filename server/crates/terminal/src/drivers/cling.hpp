// Runs a submission, whose statements end in NUL bytes, as if each were typed at cling's prompt.
#ifndef PILLION_DRIVER
#define PILLION_DRIVER
#include <cstdio>
#include <exception>
#include <setjmp.h>
#include <signal.h>
#include <string>
#include <time.h>
#include "cling/Interpreter/Interpreter.h"

namespace pillion {
sigjmp_buf interrupted;
volatile sig_atomic_t running = 0;
volatile time_t ended = 0;

std::string read(const std::string& path) {
  std::string text;
  if (FILE* file = std::fopen(path.c_str(), "rb")) {
    for (int byte; (byte = std::fgetc(file)) != EOF;) text += static_cast<char>(byte);
    std::fclose(file);
  }
  return text;
}

void mark(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

bool process(const std::string& code) {
  try {
    for (size_t start = 0, end; (end = code.find('\0', start)) != std::string::npos; start = end + 1) {
      if (cling::runtime::gCling->process(code.substr(start, end - start)) != cling::Interpreter::kSuccess) return false;
    }
    return true;
  } catch (const std::exception& error) {
    std::printf("exception: %s\n", error.what());
  } catch (...) {
    std::printf("exception of an unknown type\n");
  }
  return false;
}

void run(const std::string& folder) {
  const std::string code = read(folder + "/code"), done = read(folder + "/done"), failed = read(folder + "/failed");
  // Left alone, Ctrl-C ends cling, and with it all that anyone has defined.
  signal(SIGINT, [](int) {
    if (running) siglongjmp(interrupted, 1);
    // One that was meant for the submission can come just after its end. A later one is the person's.
    if (time(nullptr) > ended + 2) {
      signal(SIGINT, SIG_DFL);
      raise(SIGINT);
    }
  });
  volatile bool succeeded = false;
  if (sigsetjmp(interrupted, 1) == 0) {
    running = 1;
    mark(read(folder + "/begin"));
    succeeded = process(code);
  }
  ended = time(nullptr);
  running = 0;
  mark(succeeded ? done : failed);
}
}  // namespace pillion
#endif
