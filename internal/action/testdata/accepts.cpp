// Usage: accepts MODEL GRAMMAR. For each line of token ids, prints whether llama.cpp's sampler allows them all.
#include <cmath>
#include <iostream>
#include <llama.h>
#include <sstream>

int main(int, char **argv) {
  llama_log_set([](ggml_log_level, const char *, void *) {}, nullptr);
  llama_model_params params = llama_model_default_params();
  params.vocab_only = true;
  const llama_vocab *vocab = llama_model_get_vocab(llama_model_load_from_file(argv[1], params));
  for (std::string line; std::getline(std::cin, line);) {
    llama_sampler *grammar = llama_sampler_init_grammar(vocab, argv[2], "root");
    if (!grammar) return 1;
    std::istringstream tokens(line);
    bool allowed = true;
    for (llama_token id; allowed && tokens >> id;) {
      llama_token_data token{id, 0, 0};
      llama_token_data_array candidates{&token, 1, -1, false};
      llama_sampler_apply(grammar, &candidates);
      if ((allowed = std::isfinite(token.logit))) llama_sampler_accept(grammar, id);
    }
    std::cout << allowed << "\n";
    llama_sampler_free(grammar);
  }
}
