// C++20 functions for `bakeoff race`. docs/race.md lists the types that they may take and return.
//
//   double plain(std::span<const double> x) { … }
//   BAKEOFF_CANDIDATE(plain);
//
// Include it in one source file. Arguments and results pass through a barrier, so a call is neither hoisted
// out of the timing loop nor dropped.
#pragma once

#include <cstdint>
#include <fstream>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>

#include "bakeoff/adapter.hpp"

namespace bakeoff {

/// The compiler must take it that the value is read here, and all memory with it.
template <typename Type>
void keep(const Type& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

/// Returns a number that the compiler can no longer know.
template <typename Type>
Type opaque(Type value) {
  asm volatile("" : "+g"(value));
  return value;
}

/// A dense, row-major array of any rank.
template <typename Type>
struct Shaped {
  std::vector<int64_t> shape;
  std::vector<Type> values;
};

namespace race {

struct Value {
  int32_t dtype = 0;
  std::vector<int64_t> shape;
  std::string bytes;
};
using Values = std::vector<Value>;

template <typename Type>
constexpr int32_t dtype_of() {
  static_assert(std::is_arithmetic_v<Type> && sizeof(Type) <= 8, "bakeoff cannot pass this type");
  if (std::is_same_v<Type, bool>) return BAKEOFF_BOOL;
  if (std::is_floating_point_v<Type>) return sizeof(Type) == 4 ? BAKEOFF_FLOAT32 : BAKEOFF_FLOAT64;
  constexpr bool is_signed = std::is_signed_v<Type> && !std::is_same_v<Type, char>;
  if (sizeof(Type) == 1) return is_signed ? BAKEOFF_INT8 : BAKEOFF_UINT8;
  if (sizeof(Type) == 2) return is_signed ? BAKEOFF_INT16 : BAKEOFF_UINT16;
  if (sizeof(Type) == 4) return is_signed ? BAKEOFF_INT32 : BAKEOFF_UINT32;
  return is_signed ? BAKEOFF_INT64 : BAKEOFF_UINT64;
}

/// Adds the item's numbers to `values`. Returns how it is nested, as backends/callables/results.py spells it.
template <typename Item>
std::string flatten(const Item& item, Values& values, bool keeps_empty = false) {
  const auto add = [&]<typename Type>(const Type* data, size_t count, std::vector<int64_t> shape) {
    if (count == 0 && !keeps_empty) return "_";
    values.push_back(
        {dtype_of<Type>(), std::move(shape), {reinterpret_cast<const char*>(data), count * sizeof(Type)}});
    return "#";
  };
  if constexpr (std::is_arithmetic_v<Item>) {
    return add(&item, 1, {});
  } else if constexpr (requires { item.shape; }) {
    if (adapter::View{.shape = item.shape}.elements() != item.values.size())
      throw std::runtime_error("a Shaped's values do not fill its shape");
    return add(item.values.data(), item.values.size(), item.shape);
  } else if constexpr (requires { item.data(); }) {
    return add(item.data(), item.size(), {static_cast<int64_t>(item.size())});
  } else {
    std::string nesting = "(";
    std::apply([&](const auto&... parts) { ((nesting += flatten(parts, values, keeps_empty) + ","), ...); },
               item);
    return nesting + ")";
  }
}

/// Owns an argument, in the form that its parameter takes.
template <typename Parameter>
class Argument {
 public:
  using Plain = std::remove_cvref_t<Parameter>;
  static constexpr bool is_writable = std::is_same_v<Parameter, Plain&> || requires(const Plain& span) {
    span.subspan(0)[0] = {};
  };

  Argument(const Value& value, size_t place) {
    const std::string subject = "argument " + std::to_string(place + 1);
    if constexpr (std::is_arithmetic_v<Plain>) {
      if (!value.shape.empty() || !(read<double>(value) || read<float>(value) || read<int64_t>(value) ||
                                    read<int32_t>(value) || read<bool>(value) || read<Plain>(value)))
        throw std::runtime_error(subject + " is not a number that its parameter can hold");
    } else {
      using Type = typename decltype(held_.values)::value_type;
      if (value.dtype != dtype_of<Type>())
        throw std::runtime_error(subject + " has another type of element than its parameter");
      held_.shape = value.shape;
      held_.values.resize(value.bytes.size() / sizeof(Type));
      value.bytes.copy(reinterpret_cast<char*>(held_.values.data()), value.bytes.size());
    }
  }

  auto& get() {
    if constexpr (std::is_same_v<Plain, decltype(held_)>) {
      return held_;
    } else {
      return held_.values;
    }
  }

 private:
  struct Text {
    std::vector<int64_t> shape;
    std::string values;
  };

  static auto holder() {
    if constexpr (std::is_arithmetic_v<Plain> || requires(Plain array) { array.shape; }) {
      return Plain{};
    } else if constexpr (requires { typename Plain::traits_type; }) {
      return Text{};
    } else {
      return Shaped<typename Plain::value_type>{};
    }
  }

  template <typename Type>
  bool read(const Value& value) {
    if (value.dtype != dtype_of<Type>()) return false;
    Type number{};
    value.bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
    held_ = static_cast<Plain>(number);
    return std::is_floating_point_v<Plain> ||
           (static_cast<Type>(held_) == number && (held_ > Plain{}) == (number > Type{}));
  }

  decltype(holder()) held_{};
};

struct Call {
  virtual ~Call() = default;
  virtual void run() = 0;
  virtual std::string results(Values& values) = 0;
};

template <auto Function, typename = decltype(Function)>
class CallOf;

template <auto Function, typename Result, typename... Parameters, bool Noexcept>
class CallOf<Function, Result (*)(Parameters...) noexcept(Noexcept)> final : public Call {
 public:
  static constexpr bool may_mutate = (Argument<Parameters>::is_writable || ...);

  explicit CallOf(const Values& values) : CallOf(counted(values), std::index_sequence_for<Parameters...>{}) {}

  void run() override {
    keep(arguments_);
    const auto call = [](auto&... arguments) { return Function(arguments.get()...); };
    if constexpr (std::is_void_v<Result>) {
      std::apply(call, arguments_);
    } else {
      result_ = std::apply(call, arguments_);
    }
    keep(*this);
  }

  /// A function without a result is judged by what it left in its arguments.
  std::string results(Values& values) override {
    if constexpr (!std::is_void_v<Result>) {
      return flatten(result_.value(), values);
    } else if constexpr (!may_mutate) {
      return "";
    } else if constexpr (sizeof...(Parameters) == 1) {
      return flatten(std::get<0>(arguments_).get(), values);
    } else {
      return std::apply([&](auto&... arguments) { return flatten(std::tie(arguments.get()...), values); },
                        arguments_);
    }
  }

 private:
  static const Values& counted(const Values& values) {
    if (values.size() != sizeof...(Parameters))
      throw std::runtime_error("it has " + std::to_string(sizeof...(Parameters)) +
                               " parameters, and there are " + std::to_string(values.size()) + " inputs");
    return values;  // NOLINT(bugprone-return-const-ref-from-parameter): it outlives the call.
  }

  template <size_t... Places>
  CallOf([[maybe_unused]] const Values& values, std::index_sequence<Places...> /*places*/)
      : arguments_{Argument<Parameters>(values[Places], Places)...} {}

  std::tuple<Argument<Parameters>...> arguments_;
  std::optional<std::conditional_t<std::is_void_v<Result>, int, std::remove_cvref_t<Result>>> result_;
};

struct Entry {
  std::unique_ptr<Call> (*make)(const Values&);
  bool mutates;
};

inline std::map<std::string, Entry>& entries() {
  static std::map<std::string, Entry> all;
  return all;
}

template <auto Function, bool Mutates>
bool enter(const char* name) {
  static_assert(Mutates || !CallOf<Function>::may_mutate,
                "it could change its inputs; make them const, or use BAKEOFF_MUTATING_CANDIDATE");
  entries()[name] = {[](const Values& values) -> std::unique_ptr<Call> {
                       return std::make_unique<CallOf<Function>>(values);
                     },
                     Mutates};
  return true;
}

/// A file of inputs has, for each, a line of its type, its bytes, its rank and its shape; and then the bytes.
inline Values read_values(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw std::runtime_error("C++ takes only numbers, arrays of numbers, bytes and strings as inputs");
  Values values;
  int32_t dtype = 0;
  for (size_t bytes = 0, rank = 0; file >> dtype >> bytes >> rank;) {
    Value& value = values.emplace_back();
    value.dtype = dtype;
    value.shape.assign(rank, 0);
    for (int64_t& size : value.shape) file >> size;
    value.bytes.assign(bytes, '\0');
    file.ignore().read(value.bytes.data(), static_cast<std::streamsize>(bytes));
  }
  return values;
}

template <typename Make>
bool write_inputs(Make make, int64_t size, const char* path) {
  Values values;
  if constexpr (std::is_invocable_v<Make, int64_t>) {
    flatten(make(size), values, true);
  } else {
    flatten(make(), values, true);
  }
  std::ofstream file(path, std::ios::binary);
  for (const Value& value : values) {
    file << value.dtype << ' ' << value.bytes.size() << ' ' << value.shape.size();
    for (const int64_t each : value.shape) file << ' ' << each;
    file << '\n' << value.bytes;
  }
  return file.flush().good();
}

class Adapter {
 public:
  explicit Adapter(const adapter::Load& load)
      : stem_(load.options.at("inputs")), inputs_(read_values(stem_ + ".bin")) {
    const auto found = entries().find(load.options.at("function"));
    if (found == entries().end()) throw adapter::Unavailable("the preprocessor left it out");
    entry_ = found->second;
    call_ = entry_.make(inputs_);
  }

  adapter::Settings describe() const { return {{"compiler", __VERSION__}}; }
  /// Only a probe has an input, which begins with the number of a variation of the arguments.
  void set_inputs(const adapter::Views& inputs) {
    if (inputs.empty()) {
      if (entry_.mutates) call_ = entry_.make(inputs_);
      return;
    }
    const int64_t number = *static_cast<const int64_t*>(inputs[0].data);
    if (number != number_) {
      std::swap(number_, other_number_);
      std::swap(call_, other_call_);
    }
    if (number != number_ || entry_.mutates)
      call_ = entry_.make(read_values(stem_ + "." + std::to_string(number) + ".bin"));
    number_ = number;
  }
  void run() { call_->run(); }

  adapter::Views outputs() {
    results_.clear();
    const std::string nesting = call_->results(results_);
    if (results_.empty() && !nesting.empty()) results_.push_back({BAKEOFF_FLOAT64, {0}, ""});
    if (nesting != "#" && !nesting.empty()) results_.push_back({BAKEOFF_STRING, {}, nesting});
    adapter::Views views;
    for (Value& value : results_) views.push_back({"", value.dtype, value.shape, value.bytes.data()});
    return views;
  }

 private:
  std::string stem_;
  Values inputs_, results_;
  Entry entry_{};
  /// A probe goes back and forth between a known variation and a fresh one.
  std::unique_ptr<Call> call_, other_call_;
  int64_t number_ = -1, other_number_ = -1;
};

}  // namespace race
}  // namespace bakeoff

BAKEOFF_EXPORT_ADAPTER(bakeoff::race::Adapter)  // NOLINT(misc-definitions-in-headers)

#define BAKEOFF_CANDIDATE(function)                                 \
  [[maybe_unused]] static const bool bakeoff_##function##_entered = \
      bakeoff::race::enter<&(function), false>(#function)

/// It gets fresh inputs before each call, outside the clock.
#define BAKEOFF_MUTATING_CANDIDATE(function)                        \
  [[maybe_unused]] static const bool bakeoff_##function##_entered = \
      bakeoff::race::enter<&(function), true>(#function)

/// For a file that races by itself: a function that returns the argument, or a tuple of them; then any sizes
/// to call it with.
#define BAKEOFF_INPUTS(function, ...)                                                            \
  extern "C" __attribute__((visibility("default"))) bool bakeoff_race_inputs(int64_t size,       \
                                                                             const char* path) { \
    return bakeoff::race::write_inputs(function, size, path);                                    \
  }                                                                                              \
  static_assert(true)
