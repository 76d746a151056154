// Gives each term of a script's expressions its meaning, and checks that nothing is used before its date.
#pragma once

#include "script/resolution.hpp"

namespace pathfold::script {

class TermResolver {
 public:
  explicit TermResolver(Resolution& resolution);

  void resolve(Expression expression, const Site& site);

 private:
  Meaning meaning_of(const Term& term, const Site& site);
  // `make` gives the values, the first time that the key is met.
  template <class Make>
  Meaning constant(Role role, const std::string& key, const Make& make);
  Meaning name(const Word& word, const Site& site);
  Meaning per_date(const Given& given, const Word& word, const Site& site);
  Meaning at_a_moment(Role role, const Word& word, const Site& site);
  Meaning since_last_moment(Role role, const Word& word, const Site& site);
  Meaning model_state(const Word& word, const Site& site);
  Meaning observation(const Word& word, const Site& site);
  Meaning element_of(const Term& term);
  Meaning call(const Term& term, const Site& site);

  Resolution& in_;
  CheckedScript& script_;
  std::vector<std::string> special_names_;
  std::map<std::string, int> constant_named_;
  std::map<std::string, int> observation_named_;
};

}  // namespace pathfold::script
