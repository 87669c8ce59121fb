// The post's experiment as a program with no Python in it.
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "original/dataset.hpp"
#include "original/nn.hpp"
#include "original/printout.hpp"

#if defined(_WIN32)
#define NOMINMAX 1
#include <fcntl.h>
#include <io.h>
#include <windows.h>
#endif

namespace {

#if defined(_WIN32)
// The last line is Chinese, in UTF-8. A console keeps its code page after the program ends.
const struct Utf8Console {
  const UINT before = GetConsoleOutputCP();
  Utf8Console() {
    _setmode(1, _O_BINARY);  // or the C library may recode it
    SetConsoleOutputCP(CP_UTF8);
  }
  ~Utf8Console() { SetConsoleOutputCP(before); }
} utf8_console;
#endif

constexpr char kUsage[] =
    "usage: eigenmlp-original [--libc msvc|glibc]\n"
    "Trains the post's network and prints what the original program prints.\n"
    "For other sizes, use: eigenmlp demo --format original\n";

void run_experiment(const std::string& libc) {
  using namespace eigenmlp;
  constexpr Index inputs = 10, hidden = 5, samples = 100, epochs = 2000;
  constexpr float alph = 0.1f;

  CRand rng(libc, 1);
  MatrixXf input(inputs, samples);
  const MatrixXf y_true = draw_dataset(input, rng);
  NN nn(input, y_true, alph, hidden, rng);

  Eigen::VectorXf losses(epochs);
  for (Index epoch = 0; epoch < epochs; ++epoch) losses[epoch] = nn.BackWard();
  print_run(std::cout, losses, nn.ForWard().transpose(), y_true.transpose());
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  std::ios::sync_with_stdio(false);
  try {
    if (args.empty()) {
      run_experiment("msvc");
    } else if (args.size() == 2 && args[0] == "--libc") {
      run_experiment(args[1]);
    } else if (args.size() == 1 && args[0].rfind("--libc=", 0) == 0) {
      run_experiment(args[0].substr(args[0].find('=') + 1));
    } else if (args[0] == "--help" || args[0] == "-h") {
      std::cout << kUsage;
    } else {
      throw std::invalid_argument("the only option is --libc, with one value");
    }
  } catch (const std::invalid_argument& error) {
    std::cerr << "eigenmlp-original: error: " << error.what() << '\n' << kUsage;
    return 2;
  }
  if (std::cout.flush()) return 0;
  std::cerr << "eigenmlp-original: error: could not write the output\n";
  return 1;
}
