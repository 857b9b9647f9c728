// Stands in for liblog.so. It adds to $PHONE_ROOT/logcat, as `logcat -v tag` would print.

#include <cstdlib>
#include <fstream>
#include <string>

extern "C" int __android_log_write(int priority, const char* tag, const char* text) {
  std::ofstream log(std::string(std::getenv("PHONE_ROOT")) + "/logcat", std::ios::app);
  log << "??VDIWEF"[priority] << '/' << tag << ": " << text << '\n';
  return 1;
}
