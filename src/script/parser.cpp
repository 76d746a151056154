#include "script/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tao/pegtl.hpp>
#include <utility>

namespace pathfold::script {
namespace {
namespace grammar {

namespace peg = tao::pegtl;
using peg::not_at, peg::one, peg::opt, peg::plus, peg::rep, peg::seq, peg::sor, peg::star;

struct SyntaxError {
  std::size_t at;
  std::string message;
};

constexpr std::array<std::string_view, 15> kKeywords{"after",  "and",  "else", "exercise",   "false",
                                                     "if",     "not",  "on",   "or",         "pay",
                                                     "report", "stop", "then", "throughout", "true"};

bool is_keyword(std::string_view text) { return std::ranges::find(kKeywords, text) != kKeywords.end(); }

// What the actions build. No rule backtracks past an action, so plain stacks are enough.
struct Tree {
  std::string_view text;
  Syntax syntax;
  std::vector<Word> words;
  std::vector<int> operands;
  std::vector<std::size_t> list_starts;            // where each open argument list or if-chain starts in `operands`
  std::vector<std::vector<Statement>> bodies{{}};  // the open statement lists, outermost first
  int expression_start = 0;
  int depth = 0;

  std::size_t offset(const char* position) const { return static_cast<std::size_t>(position - text.data()); }
  Statement& statement() { return bodies.back().back(); }

  template <class T>
  static T pop(std::vector<T>& stack) {
    T top = std::move(stack.back());
    stack.pop_back();
    return top;
  }

  void add(Term::Kind kind, Word word, std::size_t operand_count, std::optional<double> number = {}) {
    const auto first = operands.end() - static_cast<std::ptrdiff_t>(operand_count);
    syntax.terms.push_back({kind, std::move(word), number, {first, operands.end()}});
    operands.erase(first, operands.end());
    operands.push_back(static_cast<int>(syntax.terms.size()) - 1);
  }

  Expression take_expression() {
    const int root = pop(operands);
    return {std::exchange(expression_start, root + 1), root};
  }
};

// The next token, in words.
std::string found_at(std::string_view rest) {
  if (rest.empty()) return "the end of the text";
  const auto lead = static_cast<unsigned char>(rest.front());
  if (lead >= 0x80) return "a character outside ASCII, such as a typographic dash, quote or space";
  if (lead < 0x20 || lead == 0x7f) return fmt::format("the control character 0x{:02X}", lead);
  peg::memory_input<peg::tracking_mode::lazy> input(rest.data(), rest.size(), "");
  peg::parse<sor<plus<peg::identifier_other>, peg::any>>(input);
  const std::string_view token(rest.data(), std::min<std::size_t>(input.current() - rest.data(), kMaxNameLength));
  std::string_view hint;
  if (token == "&" || token == "|" || token == "!") hint = "; the logical operators are and, or, not";
  if (token == "=") hint = "; equality is written ==";
  if (token == "%") hint = "; write 5% as 0.05";
  if (token == "*") hint = "; a power is written ^";
  return fmt::format("{}'{}'{}", is_keyword(token) ? "the keyword " : "", token, hint);
}

template <std::size_t N>
struct Text {
  constexpr Text(const char (&text)[N]) { std::copy_n(text, N, characters); }  // NOLINT(google-explicit-constructor)
  char characters[N]{};
};

// Base of the rules that do their own matching.
template <class Rule>
struct Custom {
  using rule_t = Rule;
  using subs_t = peg::empty_list;
};

template <Text what>
struct Expected : Custom<Expected<what>> {
  template <peg::apply_mode, peg::rewind_mode, template <class...> class, template <class...> class, class Input>
  static bool match(Input& input, Tree& tree) {
    const std::size_t at = tree.offset(input.current());
    throw SyntaxError{at, fmt::format("expected {}, found {}", what.characters, found_at(tree.text.substr(at)))};
  }
};

template <class Rule, Text what>
struct Need : sor<Rule, Expected<what>> {};

// Fails the whole parse if `Rule` comes next, and otherwise does not match.
template <class Rule, Text why>
struct Refuse : Custom<Refuse<Rule, why>> {
  template <peg::apply_mode, peg::rewind_mode, template <class...> class, template <class...> class, class Input>
  static bool match(Input& input, Tree& tree) {
    if (peg::parse<peg::at<Rule>>(input)) throw SyntaxError{tree.offset(input.current()), why.characters};
    return false;
  }
};

template <class Rule>
struct Nested : Custom<Nested<Rule>> {
  template <peg::apply_mode A, peg::rewind_mode M, template <class...> class Action, template <class...> class Control,
            class Input>
  static bool match(Input& input, Tree& tree) {
    if (++tree.depth > kMaxNesting) {
      throw SyntaxError{tree.offset(input.current()), fmt::format("nested more than {} levels deep", kMaxNesting)};
    }
    const bool matched = Control<Rule>::template match<A, M, Action, Control>(input, tree);
    --tree.depth;
    return matched;
  }
};

// Tokens.
struct Gap : star<sor<peg::space, seq<one<'#'>, star<peg::not_one<'\n', '\r'>>>>> {};
template <char... Cs>
struct Mark : seq<peg::string<Cs...>, Gap> {};
template <class Rule>
struct Saved : seq<Rule> {};
// A token whose text goes on the stack of words.
template <class Rule>
struct Kept : seq<Saved<Rule>, Gap> {};
#define PATHFOLD_KEYWORD(text) seq<TAO_PEGTL_KEYWORD(text), Gap>
#define PATHFOLD_KEPT_KEYWORD(text) Kept<TAO_PEGTL_KEYWORD(text)>

struct NameText : Custom<NameText> {
  template <class Input>
  static bool match(Input& input) {
    auto marker = input.template mark<peg::rewind_mode::required>();
    const char* begin = input.current();
    return marker(peg::parse<peg::identifier>(input) && !is_keyword({begin, input.current()}));
  }
};
struct Name : Kept<NameText> {};
struct Digits : plus<peg::digit> {};
struct NumberText : seq<sor<seq<Digits, opt<one<'.'>, opt<Digits>>>, seq<one<'.'>, Digits>>,
                        opt<one<'e', 'E'>, opt<one<'+', '-'>>, Digits>> {};
struct DateText : seq<rep<4, peg::digit>, rep<2, one<'-'>, rep<2, peg::digit>>> {};
struct Number
    : sor<Refuse<DateText, "a date cannot stand in the text; give it a name under `dates` and use that name">,
          Refuse<seq<one<'0'>, peg::digit>, "a number cannot start with 0; write 1000 without a separator">,
          Refuse<seq<NumberText, sor<peg::identifier_other, one<'.'>>>, "expected a number such as 100, 0.05 or 1e-3">,
          Kept<NumberText>> {};

// Expressions, from the tightest binding to the loosest.
struct AnyExpression;
struct Signed;
struct Negated;
template <class Rule>
struct Operand : Need<Rule, "a value"> {};
struct Inner : Nested<Operand<AnyExpression>> {};
struct ListStart : peg::success {};
struct Close : Need<Mark<')'>, "')'"> {};

struct Literal : Number {};
struct Truth : Kept<sor<TAO_PEGTL_KEYWORD("true"), TAO_PEGTL_KEYWORD("false")>> {};
template <class Keyword>
struct OfDate : seq<Keyword, Mark<'('>, Need<Name, "the name of a date or schedule">, Close> {};
struct Observation : OfDate<PATHFOLD_KEYWORD("spot")> {};
struct DateCount : OfDate<PATHFOLD_KEYWORD("count")> {};
struct ModelState : seq<PATHFOLD_KEYWORD("state"), Mark<'.'>, Need<Name, "the name of a state variable">> {};
struct Call : seq<Mark<'('>, ListStart, Inner, star<Mark<','>, Inner>, Need<Mark<')'>, "',' or ')'">> {};
struct PlainName : peg::success {};
struct Primary : sor<Literal, Truth, Observation, DateCount, ModelState, seq<Name, sor<Call, PlainName>>,
                     seq<Mark<'('>, Inner, Close>> {};

struct QuotedName : seq<one<'"'>, Saved<star<peg::not_one<'"', '\n', '\r'>>>, Need<Mark<'"'>, "a closing quote">> {};
struct NamedElement : sor<Kept<peg::identifier>, QuotedName> {};
struct NumberedElement : Number {};
struct Indexed : seq<Primary, opt<Mark<'['>, Need<sor<NamedElement, NumberedElement>, "an asset's name or number">,
                                  Need<Mark<']'>, "']'">>> {};

template <std::size_t Operands, class Operator, class Right>
struct Operation : seq<Kept<Operator>, Right> {};
template <class Operator, class Side>
struct Chain : seq<Side, star<Operation<2, Operator, Operand<Side>>>> {};

struct Power : seq<Indexed, opt<Operation<2, one<'^'>, Nested<Operand<Signed>>>>> {};
struct Signed : sor<Operation<1, one<'-', '+'>, Nested<Operand<Signed>>>, Power> {};
struct Product : Chain<one<'*', '/'>, Signed> {};
struct Sum : Chain<one<'+', '-'>, Product> {};
struct Relation : sor<seq<one<'<', '>'>, opt<one<'='>>>, seq<one<'=', '!'>, one<'='>>> {};
struct Comparison : seq<Sum, opt<Operation<2, Relation, Operand<Sum>>,
                                 opt<Refuse<Relation, "comparisons do not chain; write a < b and b < c">>>> {};
struct Negated : sor<Operation<1, TAO_PEGTL_KEYWORD("not"), Nested<Operand<Negated>>>, Comparison> {};
struct Conjunction : Chain<TAO_PEGTL_KEYWORD("and"), Negated> {};
struct Disjunction : Chain<TAO_PEGTL_KEYWORD("or"), Conjunction> {};
struct Arm : seq<PATHFOLD_KEPT_KEYWORD("if"), Inner, Need<PATHFOLD_KEYWORD("then"), "'then'">, Inner,
                 Need<PATHFOLD_KEYWORD("else"), "'else'">> {};
struct Choice : seq<peg::at<TAO_PEGTL_KEYWORD("if")>, ListStart, plus<Arm>, Operand<Disjunction>> {};
struct AnyExpression : sor<Choice, Disjunction> {};

// Statements.
struct AnyStatement;
struct OpenBrace : Need<Mark<'{'>, "'{'"> {};
struct Body : Nested<seq<OpenBrace, star<AnyStatement>, Need<Mark<'}'>, "a statement or '}'">>> {};

struct Updater : seq<Saved<one<'+', '-', '*', '/'>>, Mark<'='>> {};
struct Update : seq<Updater, Operand<AnyExpression>> {};
struct Equals : seq<one<'='>, not_at<one<'='>>, Gap> {};
struct Assignment
    : seq<Name, sor<seq<Equals, Operand<AnyExpression>>, seq<peg::at<one<'+', '-', '*', '/'>, one<'='>>, Update>,
                    Expected<"'=' to set this variable">>> {};

template <Statement::Kind, class Keyword>
struct Opener : seq<Keyword> {};
struct Amount : Operand<AnyExpression> {};
struct PaidOn : seq<PATHFOLD_KEYWORD("on"), Need<Name, "the name of a payment date">> {};
struct PaidAfter : seq<PATHFOLD_KEYWORD("after"), Need<sor<Literal, seq<Name, PlainName>>, "a number or a parameter">> {
};
struct Pay : seq<Opener<Statement::Kind::pay, PATHFOLD_KEPT_KEYWORD("pay")>, Amount, opt<sor<PaidOn, PaidAfter>>> {};
struct Stop : Opener<Statement::Kind::stop, PATHFOLD_KEPT_KEYWORD("stop")> {};

struct Condition : Need<AnyExpression, "a condition"> {};
struct Otherwise : PATHFOLD_KEYWORD("else") {};
struct BranchBody : Body {};
struct If
    : seq<Opener<Statement::Kind::choose, PATHFOLD_KEPT_KEYWORD("if")>, Condition, BranchBody,
          star<PATHFOLD_KEYWORD("else"), PATHFOLD_KEYWORD("if"), Condition, BranchBody>, opt<Otherwise, BranchBody>> {};
// `by` is no keyword, so the next statement may set a variable of that name.
struct Issuer : PATHFOLD_KEYWORD("issuer") {};
struct ByWhom : seq<not_at<PATHFOLD_KEYWORD("by"), one<'=', '+', '-', '*', '/'>>, PATHFOLD_KEYWORD("by"),
                    Need<sor<PATHFOLD_KEYWORD("holder"), Issuer>, "'holder' or 'issuer'">> {};
struct Exercise : seq<Opener<Statement::Kind::exercise, PATHFOLD_KEPT_KEYWORD("exercise")>, Amount,
                      opt<sor<PaidOn, PaidAfter>>, opt<ByWhom>> {};
struct AnyStatement : sor<Mark<';'>, If, Pay, Stop, Exercise, Assignment> {};

// The top level.
struct BlockStart : Kept<sor<TAO_PEGTL_KEYWORD("on"), TAO_PEGTL_KEYWORD("throughout")>> {};
struct BlockSchedule : Name {};
struct OnBlock : seq<peg::at<TAO_PEGTL_KEYWORD("on")>, BlockStart, Need<BlockSchedule, "the name of a schedule">> {};
struct AnyBlock : seq<sor<OnBlock, seq<BlockStart, opt<BlockSchedule>>>, Body> {};
struct SameName : peg::success {};
struct ReportLine : seq<PATHFOLD_KEYWORD("report"), Need<Name, "the name of the output">,
                        sor<seq<Equals, Operand<AnyExpression>>, SameName>> {};
struct Stray : Refuse<sor<TAO_PEGTL_KEYWORD("pay"), TAO_PEGTL_KEYWORD("stop"), TAO_PEGTL_KEYWORD("if"),
                          TAO_PEGTL_KEYWORD("exercise")>,
                      "this statement needs a date; put it in a block such as `on maturity { }`"> {};
struct WholeScript : seq<Gap, star<sor<Mark<';'>, AnyBlock, ReportLine, Stray, Assignment>>,
                         Need<peg::eof, "an assignment, 'on', 'throughout' or 'report'">> {};
struct WholeExpression : seq<Gap, Operand<AnyExpression>, Need<peg::eof, "an operator or the end of the text">> {};

#undef PATHFOLD_KEYWORD
#undef PATHFOLD_KEPT_KEYWORD

double number_of(const Word& word) {
  double number = 0;
  if (std::from_chars(word.text.data(), word.text.data() + word.text.size(), number).ec != std::errc()) {
    throw SyntaxError{word.at, "this number is outside the range of a double"};
  }
  return number;
}

// What each rule does to the tree once it has matched.
void on(Literal*, Tree& tree) {
  const Word word = Tree::pop(tree.words);
  tree.add(Term::Kind::number, word, 0, number_of(word));
}
void on(Truth*, Tree& tree) {
  const Word word = Tree::pop(tree.words);
  tree.add(Term::Kind::number, word, 0, word.text == "true" ? 1 : 0);
}
void on(PlainName*, Tree& tree) { tree.add(Term::Kind::name, Tree::pop(tree.words), 0); }
void on(Observation*, Tree& tree) { tree.add(Term::Kind::observation, Tree::pop(tree.words), 0); }
void on(DateCount*, Tree& tree) { tree.add(Term::Kind::date_count, Tree::pop(tree.words), 0); }
void on(ModelState*, Tree& tree) { tree.add(Term::Kind::model_state, Tree::pop(tree.words), 0); }
void on(NamedElement*, Tree& tree) { tree.add(Term::Kind::element, Tree::pop(tree.words), 1); }
void on(NumberedElement*, Tree& tree) {
  const Word word = Tree::pop(tree.words);
  tree.add(Term::Kind::element, word, 1, number_of(word));
}
void on(ListStart*, Tree& tree) { tree.list_starts.push_back(tree.operands.size()); }
void on(Call*, Tree& tree) {
  tree.add(Term::Kind::call, Tree::pop(tree.words), tree.operands.size() - Tree::pop(tree.list_starts));
}
void on(Choice*, Tree& tree) {
  const std::size_t start = Tree::pop(tree.list_starts);
  while (tree.operands.size() > start + 1) tree.add(Term::Kind::call, Tree::pop(tree.words), 3);
}
template <std::size_t Operands, class Operator, class Right>
void on(Operation<Operands, Operator, Right>*, Tree& tree) {
  tree.add(Term::Kind::call, Tree::pop(tree.words), Operands);
}

// `x += y` becomes x = x + y. The words hold the variable and then the operator.
void on(Updater*, Tree& tree) { tree.add(Term::Kind::name, tree.words[tree.words.size() - 2], 0); }
void on(Update*, Tree& tree) { tree.add(Term::Kind::call, Tree::pop(tree.words), 2); }
void on(Assignment*, Tree& tree) {
  tree.bodies.back().push_back({Statement::Kind::assign, Tree::pop(tree.words), tree.take_expression()});
}
template <Statement::Kind Kind, class Keyword>
void on(Opener<Kind, Keyword>*, Tree& tree) {
  tree.bodies.back().push_back({Kind, Tree::pop(tree.words)});
}
void on(Amount*, Tree& tree) { tree.statement().value = tree.take_expression(); }
void on(PaidOn*, Tree& tree) { tree.statement().paid_on = Tree::pop(tree.words); }
void on(PaidAfter*, Tree& tree) { tree.statement().paid_after = tree.take_expression(); }
void on(Issuer*, Tree& tree) { tree.statement().by_issuer = true; }
void on(Condition*, Tree& tree) { tree.statement().branches.push_back({tree.take_expression()}); }
void on(Otherwise*, Tree& tree) { tree.statement().branches.emplace_back(); }
void on(OpenBrace*, Tree& tree) { tree.bodies.emplace_back(); }
void on(BranchBody*, Tree& tree) {
  std::vector<Statement> body = Tree::pop(tree.bodies);
  tree.statement().branches.back().body = std::move(body);
}

void on(BlockStart*, Tree& tree) {
  const Word keyword = Tree::pop(tree.words);
  if (tree.syntax.blocks.size() == kMaxBlocks) {
    throw SyntaxError{keyword.at, fmt::format("a script has at most {} blocks", kMaxBlocks)};
  }
  tree.syntax.blocks.push_back({.keyword = keyword, .continuous = keyword.text == "throughout"});
}
void on(BlockSchedule*, Tree& tree) { tree.syntax.blocks.back().schedule = Tree::pop(tree.words); }
void on(AnyBlock*, Tree& tree) { tree.syntax.blocks.back().body = Tree::pop(tree.bodies); }
void on(SameName*, Tree& tree) { tree.add(Term::Kind::name, tree.words.back(), 0); }
void on(ReportLine*, Tree& tree) { tree.syntax.reports.push_back({Tree::pop(tree.words), tree.take_expression()}); }
void on(WholeScript*, Tree& tree) { tree.syntax.opening = Tree::pop(tree.bodies); }

template <class Rule>
struct Action : peg::nothing<Rule> {};

template <class Rule>
requires requires(Rule* rule, Tree& tree) { on(rule, tree); }
struct Action<Rule> {
  static void apply0(Tree& tree) { on(static_cast<Rule*>(nullptr), tree); }
};

template <class Rule>
struct Action<Saved<Rule>> {
  template <class Input>
  static void apply(const Input& input, Tree& tree) {
    const std::size_t at = tree.offset(input.begin());
    if (input.size() > kMaxNameLength) {
      throw SyntaxError{at, fmt::format("a name or number has at most {} characters", kMaxNameLength)};
    }
    tree.words.push_back({input.string(), at});
  }
};

template <class Rule>
std::optional<Syntax> parse(Source& source) {
  const std::string_view text = source.text();
  try {
    if (text.size() > kMaxScriptBytes) {
      throw SyntaxError{0, fmt::format("the text has {} bytes; the limit is {}", text.size(), kMaxScriptBytes)};
    }
    if (text.find('\0') != std::string_view::npos) {
      throw SyntaxError{0, "the text holds zero bytes, as UTF-16 does; save it as UTF-8"};
    }
    Tree tree{text};
    peg::memory_input<peg::tracking_mode::lazy> input(text.data(), text.size(), "");
    peg::parse<Rule, Action>(input, tree);
    return std::move(tree.syntax);
  } catch (const SyntaxError& error) {
    source.problem(error.at, error.message);
    return std::nullopt;
  }
}

}  // namespace grammar
}  // namespace

std::optional<Syntax> parse_script(Source& source) { return grammar::parse<grammar::WholeScript>(source); }

std::optional<std::vector<Term>> parse_expression(Source& source) {
  std::optional<Syntax> syntax = grammar::parse<grammar::WholeExpression>(source);
  if (!syntax) return std::nullopt;
  return std::move(syntax->terms);
}

bool is_valid_name(std::string_view text) {
  namespace peg = tao::pegtl;
  peg::memory_input<peg::tracking_mode::lazy> input(text.data(), text.size(), "");
  return text.size() <= kMaxNameLength && peg::parse<peg::seq<grammar::NameText, peg::eof>>(input);
}

}  // namespace pathfold::script
