#include "base/os/encoding.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>

#include "base/core/error.hpp"

namespace bakeoff {

std::string to_utf8(std::string_view text, const char* encoding) {
  iconv_t opened = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) throw Error("this system cannot read {}", encoding);
  const std::unique_ptr<void, decltype(&::iconv_close)> converter(opened, ::iconv_close);
  std::string result(2 * text.size(), '\0');
  char* from = const_cast<char*>(text.data());  // iconv only reads it.
  char* to = result.data();
  std::size_t unread = text.size();
  std::size_t room = result.size();
  if (::iconv(opened, &from, &unread, &to, &room) == SIZE_MAX && errno != EINVAL)
    throw InputError("its text is not valid {}", encoding);
  result.resize(result.size() - room);
  return result;
}

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return to_utf8(bytes, "UTF-16");
  return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

}  // namespace bakeoff
