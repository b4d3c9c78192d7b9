// A job's learning curves, as far as they go.
import { get, path } from "./api.js";

export class Curves {
  /** The points of each stage. */
  stages = new Map();
  #offset = 0;

  constructor(job) {
    this.job = job;
  }

  /** Returns whether anything is new. */
  async catchUp() {
    const before = this.#offset;
    for (;;) {
      const page = await get(`${path("jobs", this.job, "metrics")}?offset=${this.#offset}`);
      if (page.offset === this.#offset) return this.#offset > before;
      this.#offset = page.offset;
      for (const point of page.points) {
        const points = this.stages.get(point.stage) ?? [];
        // A resumed job goes back to its last save.
        while (points.length && points.at(-1).step > point.step) points.pop();
        points.push(point);
        this.stages.set(point.stage, points);
      }
    }
  }

  line(stage, name) {
    return (this.stages.get(stage) ?? []).filter((point) => name in point).map((point) => [point.step, point[name]]);
  }

  /** The names of a stage's dev scores, its loss aside. */
  scores(stage) {
    const last = (this.stages.get(stage) ?? []).findLast((point) => "epoch" in point) ?? {};
    return Object.keys(last).filter((name) => name.startsWith("dev_") && name !== "dev_loss");
  }
}
