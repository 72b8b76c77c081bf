// What ends each command's --help.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace bakeoff {

/// By command, without "bakeoff" and the command's name.
inline std::map<std::string, std::vector<std::string>> help_examples() {
  return {
      {"run",
       {"model.onnx --batch 1,8,64 --threads 1,2 --html report.html",
        "model.onnx --precision fp32,int8 --data samples.npy --labels labels.npy",
        "timm:resnet18.a1_in1k --backend all --data photos/", "old.onnx new.onnx --max-slowdown 5%"}},
      {"tune",
       {"timm:resnet18.a1_in1k --data photos/ --precision int8 --out shipped",
        "hf:Xenova/all-MiniLM-L6-v2 --data sentences.txt --dim seq=16,128 --goal p90 --out shipped"}},
      {"explain", {"model.onnx --precision int8 --data samples.npy"}},
      {"race", {"functions.py --size 1000,1000000"}},
      {"suite", {"models.toml --on local,ssh://pi", "tests.xml --dl-benchmark-csv results.csv"}},
      {"verify", {"shipped"}},
      {"predict", {"timm:resnet18.a1_in1k cat.jpg"}},
      {"prep", {"cat.jpg --size 224x224 --fit crop --out cat.npy"}},
      {"inspect", {"model.onnx"}},
      {"report", {"record.json --html report.html"}},
      {"compare", {"pi.json desktop.json", "baseline.json today.json --max-slowdown 5% --markdown -"}},
      {"install", {"NAME"}},
      {"doctor", {"--noise"}},
      {"cache", {"--max-size 2GB"}},
      {"completions", {"bash > ~/.local/share/bash-completion/completions/bakeoff"}},
      {"schema", {"> record.schema.json"}},
  };
}

}  // namespace bakeoff
