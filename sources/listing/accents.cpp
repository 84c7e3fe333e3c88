#include "sources/listing/accents.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace pinfeed::detail::listing {
namespace {

struct Accent {
  std::string_view mark;
  std::string_view letters;
  std::string_view composed;  // two bytes for each of `letters`
};

constexpr std::array<Accent, 13> kAccents{{
    {"\u0300", "AEIOUaeiou", "ÀÈÌÒÙàèìòù"},
    {"\u0301", "AEIOUYaeiouyCcLlNnRrSsZz", "ÁÉÍÓÚÝáéíóúýĆćĹĺŃńŔŕŚśŹź"},
    {"\u0302", "AEIOUaeiouCcGgHhJjSsWwYy", "ÂÊÎÔÛâêîôûĈĉĜĝĤĥĴĵŜŝŴŵŶŷ"},
    {"\u0303", "ANOanoIiUu", "ÃÑÕãñõĨĩŨũ"},
    {"\u0304", "AaEeIiOoUu", "ĀāĒēĪīŌōŪū"},
    {"\u0306", "AaEeGgIiOoUu", "ĂăĔĕĞğĬĭŎŏŬŭ"},
    {"\u0307", "CcEeGgIZz", "ĊċĖėĠġİŻż"},
    {"\u0308", "AEIOUaeiouyY", "ÄËÏÖÜäëïöüÿŸ"},
    {"\u030a", "AaUu", "ÅåŮů"},
    {"\u030b", "OoUu", "ŐőŰű"},
    {"\u030c", "CcDdEeLlNnRrSsTtZz", "ČčĎďĚěĽľŇňŘřŠšŤťŽž"},
    {"\u0327", "CcGgKkLlNnRrSsTt", "ÇçĢģĶķĻļŅņŖŗŞşŢţ"},
    {"\u0328", "AaEeIiUu", "ĄąĘęĮįŲų"},
}};

}  // namespace

std::string respell_accents(std::string name, bool composed) {
  if (std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; })) return name;
  for (const Accent& accent : kAccents) {
    for (std::size_t i = 0; i < accent.letters.size(); ++i) {
      std::string from(accent.composed.substr(2 * i, 2));
      std::string to = accent.letters[i] + std::string(accent.mark);
      if (composed) from.swap(to);
      for (std::size_t at = 0; (at = name.find(from, at)) != name.npos;) {
        name.replace(at, from.size(), to);
      }
    }
  }
  return name;
}

}  // namespace pinfeed::detail::listing
