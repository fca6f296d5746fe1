#include "kernels/cuda/projector/sheet_table.cuh"

#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

/// A block to a view.
__global__ void listSheets(ProjectorLayout layout, const RayView* rays, SheetTable table) {
    int2* along = table.columnsAlong + 2 * blockIdx.x;
    if (threadIdx.x < 2) along[threadIdx.x] = {table.columns, 0};
    __syncthreads();
    for (int column = threadIdx.x; column < table.columns; column += blockDim.x) {
        const Sheet sheet = sheetOf(layout, rays[blockIdx.x], column);
        table.sheets[blockIdx.x * table.columns + column] = sheet;
        atomicMin(&along[sheet.axis].x, column);
        atomicMax(&along[sheet.axis].y, column + 1);
    }
}

}  // namespace

ListedSheets::ListedSheets(Device& device, const ProjectorTask& task)
    : sheets_(device.allocate<Sheet>(std::ssize(task.views) * task.layout.stack.columns)),
      columnsAlong_(device.allocate<int2>(2 * std::ssize(task.views))),
      table_{sheets_.get(), columnsAlong_.get(), static_cast<int>(task.views.size()),
             static_cast<int>(task.layout.stack.columns)} {
    const auto rays = device.upload(task.views);
    launch(device, listSheets, {blocksOf(table_.count), 256}, task.layout, rays.get(), table_);
}

}  // namespace tomodesk::cuda
