// An `exec:` target with no dependencies. It implements ConstantOfShape and declines the rest.
//
//   c++ -std=c++17 -O2 examples/exec_runner.cpp -o runner
//   kernelproof check --target exec:./runner --op ConstantOfShape
//
// A real runner would load the folder with its own ONNX reader and call its own runtime.

#include <cstdint>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

// What the answer line says, if not "ok".
struct Refusal {
  std::string line;
};

// As much protobuf as ONNX's files need: the integers and byte strings of a message, by field number.
class Message {
 public:
  explicit Message(const std::string& bytes) {
    size_t at = 0;
    while (at < bytes.size()) {
      const uint64_t key = read_varint(bytes, at);
      const uint64_t field = key >> 3, kind = key & 7;
      if (kind == 0) {
        numbers[field].push_back(static_cast<int64_t>(read_varint(bytes, at)));
        continue;
      }
      const size_t length = kind == 2 ? read_varint(bytes, at) : kind == 5 ? 4 : 8;
      strings[field].push_back(bytes.substr(at, length));
      at += length;
    }
  }

  std::string text(int field) { return strings[field].empty() ? "" : strings[field][0]; }
  int64_t number(int field) { return numbers[field].empty() ? 0 : numbers[field][0]; }
  Message child(int field) { return Message(text(field)); }

  std::map<uint64_t, std::vector<int64_t>> numbers;
  std::map<uint64_t, std::vector<std::string>> strings;

 private:
  static uint64_t read_varint(const std::string& bytes, size_t& at) {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(bytes.at(at++));
      value |= static_cast<uint64_t>(byte & 127) << shift;
      if (byte < 128) return value;
    }
  }
};

// Field numbers and type codes from onnx.proto.
enum { MODEL_GRAPH = 7, MODEL_OPSET = 8, OPSET_VERSION = 2, GRAPH_NODE = 1 };
enum { NODE_INPUT = 1, NODE_OP_TYPE = 4, NODE_ATTRIBUTE = 5, ATTRIBUTE_NAME = 1, ATTRIBUTE_TENSOR = 5 };
enum { TENSOR_DIMS = 1, TENSOR_TYPE = 2, TENSOR_RAW = 9 };
enum { FLOAT = 1, INT64 = 7 };
const std::map<int64_t, size_t> ELEMENT_BYTES = {{1, 4}, {2, 1}, {3, 1},  {4, 2},  {5, 2},  {6, 4},
                                                 {7, 8}, {9, 1}, {10, 2}, {11, 8}, {12, 4}, {13, 8}};

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes + static_cast<char>(value);
}

Message load(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return Message(std::string(std::istreambuf_iterator<char>(file), {}));
}

void require(bool holds, const std::string& line) {
  if (!holds) throw Refusal{line};
}

// The computation. exec_runner.cu has one in CUDA.
std::string repeated(const std::string& element, int64_t count);
#ifndef __CUDACC__
std::string repeated(const std::string& element, int64_t count) {
  std::string bytes;
  for (int64_t index = 0; index < count; ++index) bytes += element;
  return bytes;
}
#endif

void run(const std::string& folder) {
  Message model = load(folder + "/model.onnx");
  Message node = model.child(MODEL_GRAPH).child(GRAPH_NODE);
  require(node.text(NODE_OP_TYPE) == "ConstantOfShape", "unsupported only ConstantOfShape is implemented");
  require(model.child(MODEL_OPSET).number(OPSET_VERSION) >= 9, "invalid ConstantOfShape starts at opset 9");
  require(node.strings[NODE_INPUT].size() == 1, "invalid expected one input");

  int64_t type = FLOAT;
  std::string element(4, '\0');
  for (const std::string& bytes : node.strings[NODE_ATTRIBUTE]) {
    Message attribute(bytes);
    require(attribute.text(ATTRIBUTE_NAME) == "value", "invalid the only attribute is value");
    Message value = attribute.child(ATTRIBUTE_TENSOR);
    type = value.number(TENSOR_TYPE);
    element = value.text(TENSOR_RAW);
    require(ELEMENT_BYTES.count(type), "unsupported the type of value");
    require(element.size() == ELEMENT_BYTES.at(type), "invalid value must have one element");
  }

  Message shape = load(folder + "/test_data_set_0/input_0.pb");
  require(shape.number(TENSOR_TYPE) == INT64 && shape.numbers[TENSOR_DIMS].size() == 1,
          "invalid the shape must be an int64 vector");
  std::string tensor, lengths = shape.text(TENSOR_RAW);
  int64_t count = 1;
  for (size_t at = 0; at < lengths.size(); at += sizeof(int64_t)) {
    int64_t length;
    std::memcpy(&length, lengths.data() + at, sizeof length);
    require(length >= 0 && !__builtin_mul_overflow(count, length, &count), "invalid dimension out of range");
    tensor += varint(TENSOR_DIMS << 3) + varint(length);
  }
  tensor += varint(TENSOR_TYPE << 3) + varint(type) + varint(TENSOR_RAW << 3 | 2) + varint(count * element.size());
  tensor += repeated(element, count);
  std::ofstream(folder + "/test_data_set_0/output_0.pb", std::ios::binary) << tensor;
}

int main() {
  for (std::string folder; std::getline(std::cin, folder);) {
    try {
      run(folder);
      std::cout << "ok" << std::endl;  // endl flushes, and kernelproof is waiting for the line.
    } catch (const Refusal& refusal) {
      std::cout << refusal.line << std::endl;
    }
  }
}
