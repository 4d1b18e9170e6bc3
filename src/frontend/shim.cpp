// Runs clang's front end in this process. Files, tokens and diagnostics all cross to `clang.rs`,
// so clang never touches the disk.

#include "clang/CodeGen/CodeGenAction.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace clang;
namespace vfs = llvm::vfs;
namespace fs = llvm::sys::fs;

struct Text { const char *data; size_t size; };
struct Place { const char *file; unsigned line, column; };
static Text text(StringRef string) { return {string.data(), string.size()}; }

#include "shim_kernels.h"
#include "shim_tree.h"

// `conditionals.rs` says what each field means.
struct MacroEvent {
  enum Kind : uint8_t { Set, Asked, Expanded, Word, Decided, DecidedByName } kind;
  Text name, body;
  size_t file, offset;
  bool holds, is_in_condition, is_builtin, takes_arguments;
};

struct Host {
  void *state;
  // Gives a number above zero for each distinct file, and zero when there is none. The text ends in a NUL.
  size_t (*open)(void *, Text path, Text *contents);
  // The preprocessor starts to read the file with this number, and passes over a branch between two of its bytes.
  void (*enter)(void *, size_t file);
  void (*skip)(void *, size_t file, size_t from, size_t to);
  void (*token)(void *, unsigned kind, Text spelling, Place);
  void (*report)(void *, unsigned level, Text message, Place);
  // Takes the next word of a pragma, and says whether macros are expanded in the word after it.
  bool (*pragma)(void *, Text word, bool is_first, bool is_spaced, Place);
  // With it, the host hears what the preprocessor does with macros.
  void (*macro)(void *, const MacroEvent *);
  // With it, a header that is not found is skipped.
  void (*missing)(void *, Text name, bool is_angled, Place);
  enum Action : uint8_t { Preprocess, Parse, Compile } action;
  // Each of these is optional.
  TreeHost *tree;
  KernelHost *kernels;
};

namespace {

Place place(const SourceManager &sources, SourceLocation location) {
  PresumedLoc at = sources.getPresumedLoc(location);
  return at.isValid() ? Place{at.getFilename(), at.getLine(), at.getColumn()} : Place{"", 0, 0};
}

struct File : vfs::File {
  vfs::Status about;
  StringRef contents;
  File(vfs::Status about, StringRef contents) : about(std::move(about)), contents(contents) {}
  llvm::ErrorOr<vfs::Status> status() override { return about; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
    return llvm::MemoryBuffer::getMemBuffer(contents, name.str());
  }
  std::error_code close() override { return {}; }
};

struct Files : vfs::ProxyFileSystem {
  Host &host;
  Files(Host &host) : ProxyFileSystem(new vfs::InMemoryFileSystem), host(host) {}
  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    Text contents;
    size_t id = host.open(host.state, text(path.str()), &contents);
    if (!id) return std::make_error_code(std::errc::no_such_file_or_directory);
    vfs::Status about(path, {1, id}, {}, 0, 0, contents.size, fs::file_type::regular_file, fs::all_read);
    return std::make_unique<File>(about, StringRef(contents.data, contents.size));
  }
  // Whatever is not a file passes for a folder, so only the files need to be known.
  llvm::ErrorOr<vfs::Status> status(const Twine &path) override {
    if (auto file = openFileForRead(path)) return (*file)->status();
    return vfs::Status(path, vfs::getNextVirtualUniqueID(), {}, 0, 0, 0, fs::file_type::directory_file, fs::all_read);
  }
};

struct Reporter : DiagnosticConsumer {
  Host &host;
  Reporter(Host &host) : host(host) {}
  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) override {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    Place at{"", 0, 0};
    if (diagnostic.hasSourceManager())
      at = place(diagnostic.getSourceManager(), diagnostic.getSourceManager().getFileLoc(diagnostic.getLocation()));
    host.report(host.state, level, text(message), at);
  }
};

// Gets every pragma of one namespace that the preprocessor itself does not act on.
struct Pragmas : PragmaHandler {
  Host &host;
  StringRef prefix;
  Pragmas(Host &host, StringRef prefix) : host(host), prefix(prefix) {}
  void HandlePragma(Preprocessor &lexer, PragmaIntroducer introducer, Token &token) override {
    Place at = place(lexer.getSourceManager(), introducer.Loc);
    host.pragma(host.state, text(prefix), true, true, at);
    while (token.isNot(tok::eod)) {
      bool expands = host.pragma(host.state, text(lexer.getSpelling(token)), false, token.hasLeadingSpace(), at);
      expands ? lexer.Lex(token) : lexer.LexUnexpandedToken(token);
    }
  }
};

size_t fileNumber(const SourceManager &sources, FileID id) {
  OptionalFileEntryRef file = sources.getFileEntryRefForID(id);
  return file ? file->getUniqueID().getFile() : 0;
}

struct Branches : PPCallbacks {
  Host &host;
  const SourceManager &sources;
  Branches(Host &host, const SourceManager &sources) : host(host), sources(sources) {}
  void LexedFileChanged(FileID id, LexedFileChangeReason reason, SrcMgr::CharacteristicKind, FileID,
                        SourceLocation) override {
    if (reason == LexedFileChangeReason::EnterFile) host.enter(host.state, fileNumber(sources, id));
  }
  void SourceRangeSkipped(SourceRange range, SourceLocation lastDirective) override {
    auto [id, from] = sources.getDecomposedLoc(range.getBegin());
    // A branch that is never closed has no last directive.
    if (lastDirective.isValid()) host.skip(host.state, fileNumber(sources, id), from, sources.getFileOffset(lastDirective));
  }
};

struct Macros : PPCallbacks {
  Host &host;
  Preprocessor &lexer;
  Macros(Host &host, Preprocessor &lexer) : host(host), lexer(lexer) {}
  void tell(MacroEvent::Kind kind, SourceLocation at, StringRef name, bool holds, const MacroInfo *macro = nullptr) {
    auto [id, offset] = lexer.getSourceManager().getDecomposedExpansionLoc(at);
    std::string body;
    if (macro)
      for (const Token &token : macro->tokens()) body += (token.hasLeadingSpace() ? " " : "") + lexer.getSpelling(token);
    MacroEvent event{kind, text(name), text(body), fileNumber(lexer.getSourceManager(), id), offset, holds,
                     lexer.isParsingIfOrElifDirective(), macro && macro->isBuiltinMacro(), macro && macro->isFunctionLike()};
    host.macro(host.state, &event);
  }
  void tell(MacroEvent::Kind kind, const Token &name, bool holds, const MacroInfo *macro = nullptr) {
    tell(kind, name.getLocation(), lexer.getSpelling(name), holds, macro);
  }
  void word(const Token &token) {
    if (!lexer.isParsingIfOrElifDirective() || token.isAnnotation() || token.isOneOf(tok::eof, tok::eod)) return;
    tell(MacroEvent::Word, token, token.getIdentifierInfo() && !token.getIdentifierInfo()->hasMacroDefinition());
  }
  void MacroDefined(const Token &name, const MacroDirective *) override { tell(MacroEvent::Set, name, true); }
  void MacroUndefined(const Token &name, const MacroDefinition &, const MacroDirective *) override {
    tell(MacroEvent::Set, name, false);
  }
  void MacroExpands(const Token &name, const MacroDefinition &macro, SourceRange, const MacroArgs *) override {
    tell(MacroEvent::Expanded, name, true, macro.getMacroInfo());
  }
  void Defined(const Token &name, const MacroDefinition &macro, SourceRange) override {
    tell(MacroEvent::Asked, name, bool(macro));
  }
  void If(SourceLocation at, SourceRange, ConditionValueKind value) override {
    if (value != CVK_NotEvaluated) tell(MacroEvent::Decided, at, "", value == CVK_True);
  }
  void Elif(SourceLocation at, SourceRange range, ConditionValueKind value, SourceLocation) override { If(at, range, value); }
  void Ifdef(SourceLocation, const Token &name, const MacroDefinition &macro) override {
    tell(MacroEvent::DecidedByName, name, bool(macro));
  }
  void Ifndef(SourceLocation at, const Token &name, const MacroDefinition &macro) override { Ifdef(at, name, macro); }
  void Elifdef(SourceLocation at, const Token &name, const MacroDefinition &macro) override { Ifdef(at, name, macro); }
  void Elifndef(SourceLocation at, const Token &name, const MacroDefinition &macro) override { Ifdef(at, name, macro); }
};

void pass(Preprocessor &lexer, Host &host, const Token &token) {
  if (token.isAnnotation() || token.is(tok::eof)) return;
  SmallString<64> buffer;
  const char *punctuator = tok::getPunctuatorSpelling(token.getKind());
  unsigned kind = token.is(tok::identifier) ? 0 : token.isLiteral() ? 1 : punctuator ? 2 : 3;
  StringRef spelling = punctuator ? punctuator : lexer.getSpelling(token, buffer);
  host.token(host.state, kind, text(spelling), place(lexer.getSourceManager(), token.getLocation()));
}

// One preprocessing serves both graphs: the parser's tokens are passed on as it reads them.
void watch(Preprocessor &lexer, Host &host) {
  lexer.addPPCallbacks(std::make_unique<Branches>(host, lexer.getSourceManager()));
  lexer.setTokenWatcher([&host, &lexer](const Token &token) { pass(lexer, host, token); });
}

// The watcher then gets the tokens of directives too.
void watchMacros(Preprocessor &lexer, Host &host) {
  auto macros = std::make_unique<Macros>(host, lexer);
  lexer.setPreprocessToken(true);
  lexer.setTokenWatcher([macros = macros.get()](const Token &token) { macros->word(token); });
  lexer.addPPCallbacks(std::move(macros));
}

struct MissingHeaders : PPCallbacks {
  Host &host;
  const SourceManager &sources;
  MissingHeaders(Host &host, const SourceManager &sources) : host(host), sources(sources) {}
  bool FileNotFound(StringRef) override { return true; }
  void InclusionDirective(SourceLocation at, const Token &, StringRef name, bool is_angled, CharSourceRange,
                          OptionalFileEntryRef file, StringRef, StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    if (!file) host.missing(host.state, text(name), is_angled, place(sources, at));
  }
};

void skipMissingHeaders(Preprocessor &lexer, Host &host) {
  if (host.missing) lexer.addPPCallbacks(std::make_unique<MissingHeaders>(host, lexer.getSourceManager()));
}

struct Parse : SyntaxOnlyAction {
  Host &host;
  Parse(Host &host) : host(host) {}
  void ExecuteAction() override {
    CompilerInstance &compiler = getCompilerInstance();
    skipMissingHeaders(compiler.getPreprocessor(), host);
    SyntaxOnlyAction::ExecuteAction();
    writeKernels(*host.kernels, compiler.getASTContext().getTranslationUnitDecl(), nullptr);
  }
};

struct Preprocess : PreprocessorFrontendAction {
  Host &host;
  Preprocess(Host &host) : host(host) {}
  void ExecuteAction() override {
    Preprocessor &lexer = getCompilerInstance().getPreprocessor();
    lexer.addPPCallbacks(std::make_unique<Branches>(host, lexer.getSourceManager()));
    if (host.macro) watchMacros(lexer, host);
    skipMissingHeaders(lexer, host);
    for (StringRef prefix : {"", "GCC", "clang"}) lexer.AddPragmaHandler(prefix, new Pragmas(host, prefix));
    lexer.EnterMainSourceFile();
    Token token;
    for (lexer.Lex(token); token.isNot(tok::eof); lexer.Lex(token)) pass(lexer, host, token);
  }
};

struct Action : EmitLLVMOnlyAction {
  Host &host;
  Action(Host &host, llvm::LLVMContext *context) : EmitLLVMOnlyAction(context), host(host) {}
  bool BeginSourceFileAction(CompilerInstance &compiler) override {
    if (host.tree) watch(compiler.getPreprocessor(), host);
    return EmitLLVMOnlyAction::BeginSourceFileAction(compiler);
  }
  void EndSourceFileAction() override {
    CompilerInstance &compiler = getCompilerInstance();
    if (compiler.hasASTConsumer() && !compiler.getDiagnostics().hasErrorOccurred()) {
      ASTContext &context = compiler.getASTContext();
      if (host.tree) TreeWriter(*host.tree, context, *getCodeGenerator()).program();
      if (host.kernels) writeKernels(*host.kernels, context.getTranslationUnitDecl(), getCodeGenerator());
    }
    EmitLLVMOnlyAction::EndSourceFileAction();
  }
};

} // namespace

extern "C" LLVMModuleRef kerncast_compile(LLVMContextRef context, const char **arguments, size_t count, Host *host) {
  Reporter reporter(*host);
  DiagnosticsEngine flagErrors(new DiagnosticIDs, new DiagnosticOptions, &reporter, false);
  CompilerInstance compiler;
  if (!CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {arguments, count}, flagErrors)) return nullptr;
  // Drivers inline the builtins and then hoist them out of loops; convergent calls would stay put.
  compiler.getLangOpts().ConvergentFunctions = false;
  compiler.createDiagnostics(&reporter, false);
  compiler.createFileManager(new Files(*host));
  if (host->action == Host::Preprocess) {
    Preprocess action(*host);
    compiler.ExecuteAction(action);
    return nullptr;
  }
  if (host->action == Host::Parse) {
    Parse action(*host);
    compiler.ExecuteAction(action);
    return nullptr;
  }
  Action action(*host, llvm::unwrap(context));
  return compiler.ExecuteAction(action) ? llvm::wrap(action.takeModule().release()) : nullptr;
}

// The caller frees the result, which is null for text that is no symbol.
extern "C" char *kerncast_demangle(Text symbol) { return llvm::itaniumDemangle({symbol.data, symbol.size}); }
