// Compares C function types as the calling convention sees them.
#pragma once

#include <type_traits>

/// Enums travel as int. A binding may declare its own struct in place of the header's: specialise `Own` for
/// those.
template <typename Type>
struct Own {
  using Result = std::conditional_t<std::is_enum_v<Type>, int, Type>;
};
template <typename Type>
struct Own<const Type> {
  using Result = const typename Own<Type>::Result;
};
template <typename Type>
struct Own<Type*> {
  using Result = typename Own<Type>::Result*;
};
template <typename Returned, typename... Arguments, bool Noexcept>
struct Own<Returned(Arguments...) noexcept(Noexcept)> {
  using Result = typename Own<Returned>::Result(typename Own<Arguments>::Result...);
};
template <typename Returned, typename... Arguments>
struct Own<Returned(Arguments..., ...)> {
  using Result = typename Own<Returned>::Result(typename Own<Arguments>::Result..., ...);
};

template <typename Official, typename Ours>
constexpr bool same_call = std::is_same_v<typename Own<std::remove_pointer_t<Official>>::Result, Ours>;
