// Hands the kernels of a C++ program to `cpp/kernels.rs`, template instances among them.

#include "clang/AST/Attr.h"
#include "clang/AST/GlobalDecl.h"

struct KernelFacts {
  Text name, type, symbol;
  // The line of its body, and the first value in its `__launch_bounds__` or else zero.
  unsigned line, most_threads;
  bool is_instance, is_referenced;
};

struct KernelHost {
  void *state;
  void (*kernel)(void *, const KernelFacts *);
  // Takes the next parameter of the last kernel.
  void (*parameter)(void *, Text name, Text type, bool is_unsigned);
};

namespace {

// Without a generator, the program may have errors, and nothing gets a symbol.
void writeKernels(KernelHost &host, const DeclContext *scope, CodeGenerator *generator) {
  ASTContext &context = scope->getParentASTContext();
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = policy.PrintCanonicalTypes = true;
  auto write = [&](FunctionDecl *function) {
    if (!function->hasAttr<CUDAGlobalAttr>() || function->isInvalidDecl() || function->isDependentContext()) return;
    if (generator && !(function = function->getDefinition())) return;
    std::string name, type = function->getType().getAsString(policy);
    llvm::raw_string_ostream stream(name);
    function->getNameForDiagnostic(stream, policy, true);
    KernelFacts facts{text(name), text(type), {}, 0, 0, function->getPrimaryTemplate() != nullptr, function->isReferenced()};
    if (generator) {
      facts.symbol = text(generator->GetMangledName(GlobalDecl(function)));
      facts.line = context.getSourceManager().getPresumedLineNumber(function->getEndLoc());
      if (auto *bounds = function->getAttr<CUDALaunchBoundsAttr>())
        facts.most_threads = bounds->getMaxThreads()->EvaluateKnownConstInt(context).getLimitedValue(UINT_MAX);
    }
    host.kernel(host.state, &facts);
    for (ParmVarDecl *parameter : function->parameters()) {
      QualType given = parameter->getType().getUnqualifiedType();
      host.parameter(host.state, text(parameter->getName()), text(given.getAsString(policy)),
                     given->isUnsignedIntegerOrEnumerationType());
    }
  };
  for (Decl *declared : scope->decls()) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(declared)) writeKernels(host, cast<DeclContext>(declared), generator);
    if (auto *function = dyn_cast<FunctionDecl>(declared)) write(function);
    if (auto *pattern = dyn_cast<FunctionTemplateDecl>(declared))
      for (FunctionDecl *instance : pattern->specializations()) write(instance);
  }
}

} // namespace
