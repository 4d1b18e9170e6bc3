// Hands clang's typed tree to `typed/reader.rs`, node by node and in clang's own terms.

#include "clang/AST/GlobalDecl.h"
#include "clang/AST/RecursiveASTVisitor.h"
#include "clang/CodeGen/ModuleBuilder.h"

struct TypeFacts {
  Text form, builtin, alias, declaration;
  uint64_t length, bytes, alignment;
  unsigned element, space;
  bool is_const, is_volatile, has_pointers;
};

struct NodeFacts {
  // The class of the node, its operator or kind of cast, the name that it declares or mentions, and its symbol.
  Text form, detail, name, symbol;
  const void *declaration;
  int64_t constant;
  unsigned type, first_line, name_line, last_line;
  bool has_constant, is_arrow, is_provided, is_kernel, is_referenced;
};

struct TreeHost {
  void *state;
  // Whether lines, mentions, and the layouts and spellings of types are wanted too.
  bool in_detail;
  unsigned (*type)(void *, const TypeFacts *);
  void (*open)(void *, const NodeFacts *);
  void (*close)(void *);
  void (*mention)(void *, const void *declaration, unsigned line);
};

namespace {

struct TreeWriter : RecursiveASTVisitor<TreeWriter> {
  TreeHost &host;
  ASTContext &context;
  SourceManager &sources;
  CodeGenerator &generator;
  llvm::DenseMap<void *, unsigned> types;

  TreeWriter(TreeHost &host, ASTContext &context, CodeGenerator &generator)
      : host(host), context(context), sources(context.getSourceManager()), generator(generator) {}

  unsigned line(SourceLocation at) { return sources.getPresumedLineNumber(sources.getFileLoc(at)); }

  unsigned lastLine(SourceLocation at) {
    while (at.isMacroID())
      at = sources.isMacroArgExpansion(at) ? sources.getImmediateSpellingLoc(at)
                                           : sources.getImmediateExpansionRange(at).getEnd();
    return line(at);
  }

  template <typename Node> NodeFacts start(StringRef form, const Node *node) {
    NodeFacts facts{};
    facts.form = text(form);
    if (host.in_detail && node) {
      facts.first_line = line(node->getSourceRange().getBegin());
      facts.last_line = lastLine(node->getSourceRange().getEnd());
    }
    return facts;
  }

  bool hasPointers(QualType given) {
    const Type *element = given->getBaseElementTypeUnsafe();
    const RecordDecl *record = element->getAsRecordDecl();
    if (!record) return element->isPointerType();
    return llvm::any_of(record->fields(), [&](FieldDecl *field) { return hasPointers(field->getType()); });
  }

  unsigned type(QualType given) {
    if (auto known = types.find(given.getAsOpaquePtr()); known != types.end()) return known->second;
    TypeFacts facts{};
    const Type *plain = given.getCanonicalType().getTypePtr();
    if (auto *enumeration = dyn_cast<EnumType>(plain); enumeration && enumeration->getDecl()->isComplete())
      plain = enumeration->getDecl()->getIntegerType().getCanonicalType().getTypePtr();
    facts.form = text(plain->getTypeClassName());
    if (auto *builtin = dyn_cast<BuiltinType>(plain)) facts.builtin = text(builtin->getName(context.getPrintingPolicy()));
    for (auto *alias = given->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>())
      facts.alias = text(alias->getDecl()->getName());
    if (plain->isPointerType()) facts.element = type(given->getPointeeType());
    if (auto *array = context.getAsArrayType(given)) facts.element = type(array->getElementType());
    if (auto *vector = dyn_cast<VectorType>(plain)) {
      facts.element = type(vector->getElementType());
      facts.length = vector->getNumElements();
    }
    facts.space = context.getTargetAddressSpace(given.getAddressSpace());
    facts.is_const = given.isConstQualified();
    facts.is_volatile = given.isVolatileQualified();
    std::string declaration;
    if (host.in_detail && plain->isObjectType() && !plain->isIncompleteType() && !plain->isPlaceholderType()) {
      facts.bytes = context.getTypeSizeInChars(given).getQuantity();
      facts.alignment = context.getTypeAlignInChars(given).getQuantity();
      facts.has_pointers = hasPointers(given);
      llvm::raw_string_ostream stream(declaration);
      given.getUnqualifiedType().print(stream, context.getPrintingPolicy(), "@");
    }
    facts.declaration = text(declaration);
    return types[given.getAsOpaquePtr()] = host.type(host.state, &facts);
  }

  void describe(NodeFacts &facts, const ValueDecl *value) {
    facts.declaration = value->getCanonicalDecl();
    facts.detail = text(value->getDeclKindName());
    if (value->getIdentifier()) facts.name = text(value->getName());
    if (auto *function = dyn_cast<FunctionDecl>(value)) {
      facts.is_kernel = function->hasAttr<OpenCLKernelAttr>();
      facts.is_referenced = function->isReferenced();
      facts.is_provided = !function->hasBody() && (function->isImplicit() || function->hasAttr<OverloadableAttr>() ||
                                                   sources.isInSystemHeader(function->getFirstDecl()->getLocation()));
    }
  }

  void declaration(Decl *declared) {
    NodeFacts facts = start(declared->getDeclKindName(), declared);
    if (host.in_detail) facts.name_line = line(declared->getLocation());
    auto *variable = dyn_cast<VarDecl>(declared);
    auto *function = dyn_cast<FunctionDecl>(declared);
    if (variable) {
      describe(facts, variable);
      facts.type = type(variable->getType());
    }
    if (function) {
      describe(facts, function);
      facts.type = type(function->getReturnType());
      if (function->doesThisDeclarationHaveABody()) facts.symbol = text(generator.GetMangledName(GlobalDecl(function)));
    }
    host.open(host.state, &facts);
    if (variable && variable->hasInit()) statement(variable->getInit());
    if (function && function->doesThisDeclarationHaveABody()) {
      for (ParmVarDecl *parameter : function->parameters()) declaration(parameter);
      statement(function->getBody());
      if (host.in_detail) TraverseDecl(function);
    }
    host.close(host.state);
  }

  void statement(Stmt *node) {
    NodeFacts facts = start(node ? node->getStmtClassName() : "Absent", node);
    if (auto *expression = dyn_cast_or_null<Expr>(node)) facts.type = type(expression->getType());
    if (auto *binary = dyn_cast_or_null<BinaryOperator>(node)) facts.detail = text(binary->getOpcodeStr());
    if (auto *unary = dyn_cast_or_null<UnaryOperator>(node)) facts.detail = text(unary->getOpcodeStr(unary->getOpcode()));
    if (auto *cast = dyn_cast_or_null<CastExpr>(node)) facts.detail = text(cast->getCastKindName());
    if (auto *member = dyn_cast_or_null<MemberExpr>(node)) facts.is_arrow = member->isArrow();
    if (auto *mention = dyn_cast_or_null<DeclRefExpr>(node)) describe(facts, mention->getDecl());
    if (auto *predefined = dyn_cast_or_null<PredefinedExpr>(node); predefined && predefined->getFunctionName())
      facts.name = text(predefined->getFunctionName()->getBytes());
    Expr::EvalResult result;
    if (auto *call = dyn_cast_or_null<CallExpr>(node); call && call->getNumArgs() == 1)
      facts.has_constant = call->getArg(0)->EvaluateAsInt(result, context);
    if (facts.has_constant) facts.constant = result.Val.getInt().getLimitedValue(INT64_MAX);
    host.open(host.state, &facts);
    if (auto *declarations = dyn_cast_or_null<DeclStmt>(node)) {
      for (Decl *declared : declarations->decls()) declaration(declared);
    } else if (node) {
      for (Stmt *child : node->children()) statement(child);
    }
    host.close(host.state);
  }

  // clang's own walk also finds the names inside types, as in `typeof(x)` and `int a[sizeof x]`.
  bool VisitDeclRefExpr(DeclRefExpr *mention) {
    host.mention(host.state, mention->getDecl()->getCanonicalDecl(), line(mention->getLocation()));
    return true;
  }

  void program() {
    for (Decl *declared : context.getTranslationUnitDecl()->noload_decls())
      if (auto *function = dyn_cast<FunctionDecl>(declared); function && !function->isImplicit())
        if (function->isReferenced() || function->hasAttr<OpenCLKernelAttr>()) declaration(function);
  }
};

} // namespace
