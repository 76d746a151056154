// The syntax tree of a payoff script or of one expression.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace pathfold::script {

// A piece of the text, and the offset of its first byte.
struct Word {
  std::string text;
  std::size_t at = 0;
};

struct Term {
  enum class Kind {
    number,
    name,
    call,         // a function or an operator, named by `word`
    element,      // args[0][word], where the word is an asset's name or, if `number` is set, its position
    observation,  // spot(word)
    date_count,   // count(word)
    model_state,  // state.word
  };

  Kind kind = Kind::number;
  Word word;
  std::optional<double> number;
  std::vector<int> args;  // earlier terms
};

// The terms from `first` to `root`. Operands come before their use, so a loop visits even the longest chain.
struct Expression {
  int first = 0;
  int root = -1;
};

struct Statement;

struct Branch {
  std::optional<Expression> condition;  // none for the final `else`
  std::vector<Statement> body;
};

struct Statement {
  enum class Kind { assign, choose, pay, stop, exercise };

  Kind kind = Kind::assign;
  Word word;         // the variable that is assigned, or else the keyword
  Expression value;  // of `assign`, `pay` and `exercise`
  std::vector<Branch> branches;
  std::optional<Word> paid_on;
  std::optional<Expression> paid_after;
  bool by_issuer = false;
};

struct Block {
  Word keyword;
  std::optional<Word> schedule;  // none: from today to maturity
  bool continuous = false;
  std::vector<Statement> body;
};

struct Report {
  Word name;
  Expression value;
};

struct Syntax {
  std::vector<Term> terms;
  std::vector<Statement> opening;  // the assignments outside all blocks
  std::vector<Block> blocks;
  std::vector<Report> reports;
};

}  // namespace pathfold::script
