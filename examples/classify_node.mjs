// Classify a headline and an optional body in Node. Run `npm ci` in this folder first.
//   node classify_node.mjs model.onnx "headline" ["body"]
import { readFileSync } from "node:fs";
import protobuf from "protobufjs";

process.env.ORT_DISABLE_TELEMETRY = "1";
const { InferenceSession, Tensor } = await import("onnxruntime-node");
const [model, title, body = ""] = process.argv.slice(2);
const session = await InferenceSession.create(model);
// The Node binding does not expose a model's metadata, so the labels are read from the file.
const schema = `message Entry { optional string key = 1; optional string value = 2; }
                message Model { repeated Entry metadata = 14; }`;
const { metadata } = protobuf.parse(schema).root.lookupType("Model").decode(readFileSync(model));
const labels = JSON.parse(metadata.find(({ key }) => key === "labels").value);

// Each input is [batch, length]: Unicode code points (not UTF-16 units), padded with 0.
const encode = (text) => {
  const points = Int32Array.from([...text, "\0"], (character) => character.codePointAt(0));
  return new Tensor("int32", points, [1, points.length]);
};
const { scores } = await session.run({ title: encode(title), body: encode(body) });
const score = Math.max(...scores.data);
console.log(JSON.stringify({ category: labels[scores.data.indexOf(score)], score }));
