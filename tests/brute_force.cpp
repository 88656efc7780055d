// The majority class of each query's five nearest entries, the earlier entry winning a tie.
#include <algorithm>
#include <cstdint>

extern "C" void classify(const double* x, const double* y, const int64_t* labels, int64_t entries,
                         const double* queries, int64_t count, int64_t* classes) {
    for (int64_t query = 0; query < count; ++query) {
        const double a = queries[2 * query], b = queries[2 * query + 1];
        double best[5] = {1e300, 1e300, 1e300, 1e300, 1e300}, block[64];
        int64_t label[5] = {};
        for (int64_t first = 0; first < entries; first += 64) {
            const int size = std::min<int64_t>(64, entries - first);
            int64_t nearer = 0;
            for (int n = 0; n < size; ++n) {
                block[n] = (x[first + n] - a) * (x[first + n] - a) + (y[first + n] - b) * (y[first + n] - b);
                nearer += block[n] < best[4];
            }
            for (int n = 0; nearer && n < size; ++n) {
                if (block[n] >= best[4]) continue;
                int place = 4;
                for (; place && block[n] < best[place - 1]; --place) {
                    best[place] = best[place - 1];
                    label[place] = label[place - 1];
                }
                best[place] = block[n];
                label[place] = labels[first + n];
            }
        }
        classes[query] = label[0] + label[1] + label[2] + label[3] + label[4] >= 3;
    }
}
