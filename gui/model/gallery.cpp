#include "gui/model/gallery.hpp"

#include <QSet>

#include "gui/model/display/sampling.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

using Kind = Request::Kind;
using State = Gallery::Entry::State;

QString keyOf(Pane pane) {
    return QString::number(static_cast<int>(pane));
}

/// Live slices of one job are made together, since they share a filtering.
QString liveKeyOf(Pane pane) {
    return pane == Pane::reference ? "before" : "live";
}

QString refining(const QString& key) {
    return key + " in full";
}

ImagePointer shared(Image image) {
    return std::make_shared<Image>(std::move(image));
}

ImagePointer differenceOf(const Image& first, const Image& second, Progress& progress) {
    Image result = first;
    result.values = difference(first.values, samplePlane(second.grid, second.values, {0, 1}, first.grid, progress));
    result.histogram = Histogram::of(result.values);
    return shared(result);
}

ImagePointer sampled(const Request& request, const Volume& volume, Range known, Progress& progress) {
    progress.beginStage("reading a plane");
    Image image = Image::slice(request.plane, samplePlane(request.turned.value_or(volume.grid), volume.values, known,
                                                          request.plane, progress));
    image.unit = request.result->unit;
    return shared(image);
}

/// The plane cuts across the way its volume is stored, so that far more than its own size must be read.
bool readsMuch(const Request& request) {
    const Result& result = *request.result;
    constexpr double promptBytes = 1 << 24;
    return bytesToSample(request.turned.value_or(result.volume.grid), result.volume.values, result.planes,
                         request.plane) > std::max(promptBytes, 4.0 * request.plane.size.bytes());
}

}  // namespace

Gallery::Gallery(Messages& messages) {
    connect(&live_, &Lane::warned, &messages, &Messages::addCaveat);
}

const Gallery::Entry& Gallery::entry(Pane pane) const {
    static const Entry none;
    const auto found = entries_.find(pane);
    return found == entries_.end() ? none : found->second;
}

void Gallery::clear() {
    for (Lane* lane : {&live_, &sampling_, &disk_, &solving_}) lane->cancelAll();
    entries_.clear();
    measured_.clear();
}

void Gallery::stop(Lane& lane) {
    lane.cancelAll();
    for (auto& [pane, entry] : entries_) {
        if (entry.state == State::done || &laneFor(entry.request) != &lane) continue;
        sampling_.cancel(keyOf(pane));
        entry = {entry.request, {}, State::done, "Stopped. Any change starts it again."};
    }
    Q_EMIT changed();
}

Lane& Gallery::laneFor(const Request& request) {
    if (request.kind == Kind::solved) return solving_;
    if (request.kind == Kind::sinogram && !request.corrected) return disk_;
    if (request.kind == Kind::sampled) return readsMuch(request) ? disk_ : sampling_;
    return request.kind == Kind::difference ? sampling_ : live_;
}

void Gallery::measure(Pane pane, const ImagePointer& image, const QRectF& region) {
    Measured& measured = measured_[pane];
    if (measured.image == image && measured.region == region) return;
    measured.image = image;
    measured.region = region;
    const auto work = [this, pane, image, region](Progress&) -> Lane::Then {
        return [this, pane, found = image ? std::optional(statisticsIn(*image, region)) : std::nullopt] {
            measured_[pane].statistics = found;
            Q_EMIT changed();
        };
    };
    sampling_.submit({.key = "measure " + keyOf(pane), .work = work, .finishes = true});
}

std::optional<RegionStatistics> Gallery::statistics(Pane pane) const {
    const auto found = measured_.find(pane);
    return found == measured_.end() ? std::nullopt : found->second.statistics;
}

void Gallery::show(const std::map<Pane, Request>& requests) {
    QSet<QString> changedLive;
    const auto withdraw = [&](Pane pane, const Request& request) {
        if (request.kind == Kind::live && entry(pane).state != State::done) changedLive.insert(liveKeyOf(pane));
        for (Lane* lane : {&live_, &sampling_, &disk_, &solving_}) lane->cancel(keyOf(pane));
        // The run that follows needs the memory of its projections.
        if (request.kind == Kind::solved)
            solving_.submit({.work = [this](Progress&) {
                runner_.engine.forget();
                return Lane::Then();
            }});
    };
    std::erase_if(entries_, [&](const auto& each) {
        if (requests.contains(each.first)) return false;
        withdraw(each.first, each.second.request);
        return true;
    });
    for (const auto& [pane, request] : requests) {
        const auto [at, added] = entries_.try_emplace(pane);
        Entry& shown = at->second;
        if (!added && shown.request == request) continue;
        if (shown.request.kind != request.kind) withdraw(pane, shown.request);
        shown = {request,
                 request.kind == Kind::sweep ? QList<ImagePointer>() : shown.images,
                 State::waiting,
                 {},
                 shown.layer};
        if (request.kind == Kind::nothing)
            shown = {request, {}, State::done, request.note};
        else if (request.kind == Kind::copy)
            shown = {request, {request.first}, State::done};
        else if (request.kind == Kind::live)
            changedLive.insert(liveKeyOf(pane));
        else
            submit(pane, request);
    }
    for (const QString& key : changedLive) {
        Batch batch;
        for (const auto& [pane, shown] : entries_)
            if (shown.request.kind == Kind::live && shown.state != State::done && liveKeyOf(pane) == key)
                batch[pane] = shown.request;
        live_.cancel(refining(key));
        if (batch.empty())
            live_.cancel(key);
        else
            submitLive(key, batch, false);
    }
}

void Gallery::submit(Pane pane, const Request& request) {
    Lane& lane = laneFor(request);
    // The pane's earlier request may be on another lane.
    for (Lane* other : {&live_, &sampling_, &disk_, &solving_})
        if (other != &lane) other->cancel(keyOf(pane));
    if (request.kind == Kind::sampled && &lane == &disk_) {
        if (request.result->state == Result::State::running) {
            entries_[pane] = {
                request, {}, State::done, "The volume is on disk. This plane comes when the run has ended."};
            return disk_.cancel(keyOf(pane));
        }
        if (request.result->reduced.values && !request.turned) submitReduced(pane, request);
    }
    const auto work = [this, pane, request](Progress& progress) -> Lane::Then {
        return [this, pane, request, images = make(request, progress)] { deliver(pane, request, images, State::done); };
    };
    const bool slow =
        request.kind == Kind::sweep || request.kind == Kind::sinogram || &lane == &disk_ || &lane == &solving_;
    lane.submit({keyOf(pane), work, failure({{pane, request}}), !slow});
}

void Gallery::submitReduced(Pane pane, const Request& request) {
    const auto work = [this, pane, request](Progress& progress) -> Lane::Then {
        const Volume& reduced = request.result->reduced;
        return [this, pane, request, image = sampled(request, reduced, {0, reduced.grid.size.planes}, progress)] {
            if (entry(pane).state != State::done) deliver(pane, request, {image}, State::quick);
        };
    };
    sampling_.submit({.key = keyOf(pane), .work = work, .finishes = true});
}

void Gallery::submitLive(const QString& key, const Batch& batch, bool refine) {
    const auto work = [this, key, batch, refine](Progress& progress) -> Lane::Then {
        constexpr double promptSeconds = 0.15;
        const Request& any = batch.begin()->second;
        std::vector<Grid> planes;
        for (const auto& [pane, request] : batch) planes.push_back(request.plane);
        Previewer& previewer = previewer_.of(any.opening);
        const bool quick = !refine && previewer.previewSeconds(any.job, planes) > promptSeconds;
        const std::vector<Array> slices =
            previewer.preview(any.job, planes, quick ? Detail::quick : Detail::full, progress);
        QList<ImagePointer> images;
        for (size_t at = 0; at < planes.size(); ++at) images.append(shared(Image::slice(planes[at], slices[at])));
        return [this, key, batch, images, quick] {
            const bool stillWanted =
                std::ranges::all_of(batch, [&](const auto& each) { return entry(each.first).request == each.second; });
            for (qsizetype at = 0; const auto& [pane, request] : batch)
                deliver(pane, request, {images[at++]}, quick ? State::quick : State::done);
            if (quick && stillWanted) submitLive(key, batch, true);
        };
    };
    live_.submit({refine ? refining(key) : key, work, failure(batch), !refine});
}

QList<ImagePointer> Gallery::make(const Request& request, Progress& progress) {
    const ResultPointer& result = request.result;
    if (request.kind == Kind::difference) return {differenceOf(*request.first, *request.second, progress)};
    if (request.kind == Kind::solved) return {solve(request, progress)};
    if (request.kind == Kind::sampled) {
        QList<ImagePointer> planes{sampled(request, result->volume, result->planes, progress)};
        if (request.layer)
            planes << shared({request.plane, samplePlane(result->volume.grid, request.layer->values, result->planes,
                                                         request.plane, progress)});
        return planes;
    }

    Previewer& previewer = (&laneFor(request) == &disk_ ? diskPreviewer_ : previewer_).of(request.opening);
    const auto frame = [&](Index index) {
        return previewer.frame(request.job, request.frameKind, index, request.corrected, progress);
    };
    switch (request.kind) {
        case Kind::frame:
            return {shared(Image::pixels(frame(request.index)))};
        case Kind::sinogram:
            return {shared(
                Image::pixels(previewer.sinogram(request.job, request.index, request.corrected, progress), "view"))};
        case Kind::opposite:
            return {shared(Image::pixels(overlayOpposite(frame(request.index), frame(request.other), request.axis)))};
        case Kind::reprojection: {
            const auto [measured, computed] =
                previewer.reproject(request.job, result->volume.values, result->volume.grid, request.index, progress);
            return {shared(Image::pixels(measured)), shared(Image::pixels(computed))};
        }
        default:
            break;
    }
    QList<ImagePointer> candidates;
    for (const double center : request.centers) {
        const Job job = Job(request.job).set(keys::center, center);
        const Array slice = previewer.preview(job, {&request.plane, 1}, Detail::full, progress).front();
        candidates.append(shared(Image::slice(request.plane, slice)));
        live_.post([this, request, candidates] { deliver(Pane::candidate, request, candidates, State::waiting); });
    }
    return candidates;
}

ImagePointer Gallery::solve(const Request& request, Progress& progress) {
    const auto sliceOf = [&](const Reconstruction& made) {
        Progress unheard;
        return shared(
            Image::slice(request.plane, samplePlane(made.grid, made.volume, made.planes, request.plane, unheard)));
    };
    const auto partial = [&](const Reconstruction& made) {
        solving_.post([this, request, image = sliceOf(made)] { deliver(Pane::slab, request, {image}, State::quick); });
    };
    const Reconstruction made = runner_.of(request.opening).reconstruct(request.job, progress, {.partial = partial});
    progress.checkpoint();
    return sliceOf(made);
}

void Gallery::deliver(Pane pane, const Request& request, const QList<ImagePointer>& images, State state) {
    const auto found = entries_.find(pane);
    if (found == entries_.end() || found->second.request.kind != request.kind) return;
    Entry& shown = found->second;
    // An outdated image is still newer than the one on screen, which keeps a drag fluid.
    if (shown.request != request && shown.state != State::waiting) return;
    shown.images = images;
    shown.layer = request.layer;
    if (shown.request == request) shown.state = state;
    Q_EMIT changed();
}

std::function<void(const QString&)> Gallery::failure(const Batch& batch) {
    return [this, batch](const QString& reason) {
        for (const auto& [pane, request] : batch)
            if (entry(pane).request == request) entries_[pane] = {request, {}, State::done, reason};
        Q_EMIT changed();
    };
}

}  // namespace tomodesk::gui
