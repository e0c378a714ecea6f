// Activations in the manner of the neuron lesson, for `layerlab check --exec`.
//
//     c++ -std=c++17 -o activations examples/cpp/activations.cpp
//     layerlab check --exec ./activations --layer sigmoid --layer relu --layer gelu
//
// Compile with -DMISTAKE to see what a wrong derivative gets.

#include <cmath>
#include <iostream>
#include <memory>
#include <string>

#include "json_line.h"

struct Activation {
  virtual ~Activation() = default;
  virtual double Activate(double input) const = 0;
  // Some derivatives need only the output; GELU's needs the input.
  virtual double DerivActivate(double input, double output) const = 0;
};

struct Sigmoid : Activation {
  double Activate(double input) const override { return 1 / (1 + std::exp(-input)); }
  double DerivActivate([[maybe_unused]] double input, [[maybe_unused]] double output) const override {
#ifdef MISTAKE
    return input * (1 - input);
#else
    return output * (1 - output);
#endif
  }
};

struct Relu : Activation {
  double Activate(double input) const override { return input > 0 ? input : 0; }
  double DerivActivate(double, double output) const override { return output > 0 ? 1 : 0; }
};

struct Gelu : Activation {
  static double Cdf(double x) { return (1 + std::erf(x / std::sqrt(2.0))) / 2; }
  static double Density(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::acos(-1.0)); }

  double Activate(double input) const override { return input * Cdf(input); }
  double DerivActivate(double input, double) const override {
#ifdef MISTAKE
    return Cdf(input);
#else
    return Cdf(input) + input * Density(input);
#endif
  }
};

std::unique_ptr<Activation> Named(const std::string &layer) {
  if (layer == "sigmoid") return std::make_unique<Sigmoid>();
  if (layer == "relu") return std::make_unique<Relu>();
  if (layer == "gelu") return std::make_unique<Gelu>();
  return nullptr;
}

int main() {
  for (std::string request; std::getline(std::cin, request);) {
    const auto activation = Named(json_line::Word(request, "layer"));
    if (!activation) {
      std::cout << "{}" << std::endl;  // not written yet
      continue;
    }
    std::vector<double> outputs, derivatives;
    for (const double x : json_line::Numbers(request, "x")) {
      outputs.push_back(activation->Activate(x));
      derivatives.push_back(activation->DerivActivate(x, outputs.back()));
    }
    std::cout << "{\"output\": " << json_line::List(outputs) << ", \"derivative\": " << json_line::List(derivatives)
              << "}" << std::endl;
  }
}
