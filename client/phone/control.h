// Installs, starts, stops and removes the daemon on a phone, through configs/android/control.sh.
// Only fixed words, hashes and package names go into a command line there.
#pragma once

#include <string>

#include "client/adb/phone.h"
#include "client/phone/bundle.h"
#include "client/phone/survey.h"
#include "client/rpc/destination.h"
#include "proto/apps.h"

namespace ebbscale::client {

// The phone that the user means. Throws std::invalid_argument if they named an address.
Phone choose_phone(const Destination& destination);

class Control {
 public:
  // Surveys the phone, which changes nothing but may have su ask its owner.
  explicit Control(Phone phone);

  const Phone& phone() const { return phone_; }
  const Survey& survey() const { return survey_; }
  // Throws if there may be a module that only root could see.
  void check_sees_all() const;
  // Likewise, but on a debug build it first makes adb root, and surveys again.
  void look_as_root();
  // Throws if nothing is installed.
  InstallMethod installed_method() const;

  // Starts the new daemon too. If that fails, what was there before is put back. `apps` must
  // have been checked.
  void install(InstallMethod method, const Files& files, bool keep_own_files,
               const proto::AppChanges& apps);
  void start(InstallMethod method);
  void stop(InstallMethod method);
  void remove(InstallMethod method);
  void remove_staged_files() const;

  void disable_verity();
  void reboot();

 private:
  void take_survey();
  void make_adb_root(bool root);
  // Becomes the user that the method's files belong to, able to write them if `changing`.
  void prepare(InstallMethod method, bool changing);
  void act(std::string_view verb, InstallMethod method, std::string_view more,
           const std::string& failure) const;
  Invocation script(const std::string& arguments, bool by_su) const;

  Phone phone_;
  std::string script_;
  Survey survey_;
};

}  // namespace ebbscale::client
